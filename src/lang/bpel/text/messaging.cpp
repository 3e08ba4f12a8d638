#include "lang/bpel/text/messaging.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::bpel {
namespace {

QualifiedName port_type_of(xml::Element element, const Activity& activity, const Process& process) {
  if (activity.partner_link.empty()) return name_in(element, "portType");
  const auto link = std::ranges::find(process.partner_links.rbegin(), process.partner_links.rend(),
                                      activity.partner_link, &PartnerLink::name);
  if (link == process.partner_links.rend() && !process.partner_links.empty())
    element.fail(fmt::format("there is no partner link '{}'", activity.partner_link));
  const QualifiedName of_role = link == process.partner_links.rend()      ? QualifiedName()
                                : activity.kind == Activity::Kind::invoke ? link->partner_port
                                                                          : link->own_port;
  return of_role.local.empty() ? name_in(element, "portType") : of_role;
}

void read_correlations(xml::Element element, Activity& activity, const Process& process, DataReader& data) {
  const std::optional<xml::Element> list = element.child("correlations");
  if (!list) return;
  allow_only(*list, {"correlation"});
  for (const xml::Element one : list->children("correlation")) {
    using enum Correlation::Initiate;
    const std::string pattern = one.attribute("pattern").value_or("request");
    const bool is_invoke = activity.kind == Activity::Kind::invoke;
    const bool on_sent = is_invoke ? pattern != "response" && pattern != "in" : !activity.takes_request();
    const bool on_received = is_invoke ? pattern != "request" && pattern != "out" : activity.takes_request();
    const VariableId set = data.variable(one, "set", true);
    if (set == nothing) one.fail("<correlation> needs a set");
    Correlation::Initiate initiate = one.attribute("initiate") == "join" ? join
                                     : says_yes(one, "initiate")         ? yes
                                                                         : no;
    for (const auto& [applies, payload] :
         {std::pair(on_sent, &activity.sent), std::pair(on_received, &activity.received)}) {
      if (!applies || payload->variable == nothing) continue;
      Correlation correlation{set, std::exchange(initiate, no)};
      for (const QualifiedName& property : process.variables[set].properties)
        correlation.properties.push_back(data.property(one, payload->variable, property));
      payload->correlations.push_back(std::move(correlation));
    }
  }
}

}  // namespace

QualifiedName fault_name(xml::Element at, const std::string& text) {
  QualifiedName name = at.qualified(text);
  // A name without a prefix is seldom meant to be in BPEL's own namespace, so it matches in any.
  if (is_bpel_space(name.space)) name.space = text.find(':') == text.npos ? "" : standard_space;
  return name;
}

PartnerLink read_partner_link(xml::Element element, const Definitions& definitions) {
  const QualifiedName type = name_in(element, "partnerLinkType");
  PartnerLink link{element.required("name"), type.local};
  if (const std::optional<xml::Element> defined = definitions.find("partnerLinkType", type)) {
    for (const xml::Element role : defined->children("role")) {
      const std::optional<xml::Element> nested = role.child("portType");
      const QualifiedName port = nested ? name_in(*nested, "name") : name_in(role, "portType");
      if (role.attribute("name") == element.attribute("myRole")) link.own_port = port;
      if (role.attribute("name") == element.attribute("partnerRole")) link.partner_port = port;
    }
  }
  return link;
}

void read_messaging(xml::Element element, Activity& activity, Process& process, DataReader& data,
                    const Definitions& definitions) {
  const bool is_invoke = activity.kind == Activity::Kind::invoke;
  activity.operation = element.required("operation");
  activity.partner_link = element.attribute("partnerLink").value_or("");
  activity.exchange = element.attribute("messageExchange").value_or("");
  activity.creates_instance = says_yes(element, "createInstance");
  activity.fault = fault_name(element, element.attribute("faultName").value_or(""));
  activity.port_type = port_type_of(element, activity, process);
  if (activity.takes_request()) {
    activity.received.variable =
        data.variable(element, element.attribute("variable") ? "variable" : "outputVariable");
  } else {
    activity.sent.variable = data.variable(element, is_invoke ? "inputVariable" : "variable");
    activity.received.variable = data.variable(element, "outputVariable");
    activity.is_two_way = is_invoke && element.attribute("outputVariable");
  }

  if (const std::optional<xml::Element> operation =
          definitions.operation(activity.port_type, activity.operation)) {
    activity.is_two_way = activity.is_two_way || operation->child("output");
    const auto fit = [&](Payload& payload, const char* direction) {
      const std::optional<xml::Element> declared = operation->child(direction);
      if (!declared) return;
      const Variable message = definitions.message(name_in(*declared, "message"));
      if (payload.variable == nothing && &payload == &activity.received)
        payload.variable = data.declare(message);
      if (payload.variable != nothing && !process.variables[payload.variable].is_message &&
          message.parts.size() == 1)
        payload.only_part = message.parts[0].name;
    };
    if (activity.kind != Activity::Kind::reply) fit(activity.received, is_invoke ? "output" : "input");
    fit(activity.sent, is_invoke ? "input" : "output");
    for (const xml::Element fault : operation->children("fault"))
      if (is_invoke)
        activity.faults.push_back({{target_space(fault), fault.required("name")},
                                   data.declare(definitions.message(name_in(fault, "message")))});
  } else if (definitions.find("portType", activity.port_type) && activity.operation != "##opaque") {
    element.fail(
        fmt::format("the port type {} has no operation '{}'", activity.port_type.local, activity.operation));
  }
  read_correlations(element, activity, process, data);
}

}  // namespace trawl::bpel
