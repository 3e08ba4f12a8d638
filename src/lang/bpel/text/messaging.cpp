#include "lang/bpel/text/messaging.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::bpel {
namespace {

class MessagingReader {
 public:
  MessagingReader(xml::Element element, Activity& activity, DataReader& data)
      : element_(element),
        activity_(activity),
        data_(data),
        process_(data.process()),
        definitions_(data.definitions()),
        is_strict_(data.dialect().is_strict),
        is_invoke_(activity.kind == Activity::Kind::invoke),
        is_event_(element.name() == "onEvent") {}

  void read() {
    activity_.operation = element_.required("operation");
    activity_.creates_instance = says_yes(element_, "createInstance");
    activity_.fault = fault_name(element_, element_.attribute("faultName").value_or(""), data_.dialect());
    read_partner_link();
    read_exchange();
    operation_ = definitions_.operation(activity_.port_type, activity_.operation);
    if (!operation_ && definitions_.find("portType", activity_.port_type) &&
        activity_.operation != "##opaque")
      element_.fail(fmt::format("the port type {} has no operation '{}'", activity_.port_type.local,
                                activity_.operation));
    activity_.is_two_way =
        (operation_ && operation_->child("output")) ||
        (is_invoke_ && (element_.attribute("outputVariable") || element_.child("fromParts")));
    if (activity_.takes_request()) {
      read_payload(activity_.received, element_.attribute("outputVariable") ? "outputVariable" : "variable",
                   "input");
    } else {
      read_payload(activity_.sent, is_invoke_ ? "inputVariable" : "variable",
                   is_invoke_ ? "input" : "output");
      if (is_invoke_) read_payload(activity_.received, "outputVariable", "output");
    }
    if (is_invoke_ && operation_)
      for (const xml::Element fault : operation_->children("fault"))
        activity_.faults.push_back({{target_space(fault), fault.required("name")},
                                    data_.declare(definitions_.message(name_in(fault, "message")))});
    for (const xml::Element list : element_.children("correlations")) {
      allow_only(list, {"correlation"});
      for (const xml::Element one : list.children("correlation")) read_correlation(one);
    }
  }

 private:
  void read_partner_link() {
    activity_.partner_link =
        is_strict_ ? element_.required("partnerLink") : element_.attribute("partnerLink").value_or("");
    activity_.port_type = name_in(element_, "portType");
    if (activity_.partner_link.empty() || activity_.partner_link == "##opaque" ||
        process_.partner_links.empty())
      return;
    const PartnerLink& link = data_.partner_link(element_, activity_.partner_link);
    activity_.request_scope = activity_.link_scope = link.scope;
    if (is_invoke_) activity_.endpoint = link.endpoint;
    if (is_strict_ && !(is_invoke_ ? link.has_partner_role : link.has_own_role))
      refuse(element_, is_event_ ? 84 : 5,
             fmt::format("the partner link {} has no {}", link.name, is_invoke_ ? "partnerRole" : "myRole"));
    const QualifiedName& of_role = is_invoke_ ? link.partner_port : link.own_port;
    if (of_role.local.empty()) return;
    if (is_strict_ && element_.attribute("portType") && activity_.port_type != of_role)
      refuse(element_, 5,
             fmt::format("the partner link {} has the port type {} here", link.name, of_role.local));
    activity_.port_type = of_role;
  }

  void read_exchange() {
    activity_.exchange = element_.attribute("messageExchange").value_or("");
    const auto& visible = data_.visible_exchanges;
    const auto found = std::ranges::find(visible.rbegin(), visible.rend(), activity_.exchange,
                                         &std::pair<std::string, ActivityId>::first);
    if (found == visible.rend() && is_strict_)
      refuse(element_, is_event_ ? 89 : 61,
             fmt::format("there is no message exchange '{}' here", activity_.exchange));
    if (found != visible.rend()) activity_.request_scope = std::max(activity_.request_scope, found->second);
    activity_.request_key = fmt::format("{} {} {}{}", activity_.partner_link, activity_.operation,
                                        activity_.exchange, scope_suffix(activity_.request_scope));
  }

  /// The element of the WSDL file that names the message.
  std::optional<xml::Element> declaration(const char* direction) const {
    if (!operation_) return {};
    if (activity_.fault.local.empty()) return operation_->child(direction);
    for (const xml::Element fault : operation_->children("fault"))
      if (fault.attribute("name") == activity_.fault.local) return fault;
    return {};
  }

  void read_payload(Payload& payload, const char* attribute, const char* direction) {
    const bool is_received = &payload == &activity_.received;
    const std::optional<xml::Element> parts = element_.child(is_received ? "fromParts" : "toParts");
    payload.variable = data_.variable(element_, attribute);
    const std::optional<xml::Element> declared = declaration(direction);
    if (!declared && is_strict_ && operation_ && activity_.fault.local.empty() &&
        (!is_invoke_ || parts || payload.variable != nothing))
      refuse(element_, is_invoke_ ? 47 : 58,
             fmt::format("the operation {} has no {}", activity_.operation, direction));
    if (!declared && !parts) return;
    const Variable message = declared ? definitions_.message(name_in(*declared, "message"))
                                      : Variable{.type = activity_.operation + ' ' + direction,
                                                 .is_message = true,
                                                 .is_declared = false};
    if (is_strict_ && message.is_declared &&
        (parts ? message.parts.empty() : payload.variable == nothing && !message.parts.empty()))
      refuse(element_, 47,
             parts ? fmt::format("the message {} has no parts", message.type_name.local)
                   : fmt::format("<{}> needs {} or <{}>, for the parts of {}", element_.name(), attribute,
                                 is_received ? "fromParts" : "toParts", message.type_name.local));
    if (payload.variable == nothing && (is_received || parts)) payload.variable = data_.declare(message);
    if (parts) return read_parts(*parts, payload, is_received);
    if (payload.variable != nothing) fit(payload, message);
  }

  void fit(Payload& payload, const Variable& message) const {
    const Variable& variable = process_.variables[payload.variable];
    const bool stands_for_part = !variable.is_message && message.parts.size() == 1;
    if (stands_for_part) {
      payload.only_part = message.parts[0].name;
      payload.message_type = message.type;
    }
    const bool fits = variable.is_message ? variable.type_name == message.type_name
                                          : stands_for_part && !message.parts[0].element.local.empty() &&
                                                variable.parts[0].element == message.parts[0].element;
    if (is_strict_ && message.is_declared && !fits)
      refuse(element_,
             is_invoke_  ? 48
             : is_event_ ? 87
                         : 58,
             fmt::format("the variable {} has the type {}, and {} needs {} here", variable.name,
                         variable.type_name.local, activity_.operation, message.type_name.local));
  }

  void read_parts(xml::Element list, Payload& payload, bool is_received) {
    allow_only(list, {is_received ? "fromPart" : "toPart"});
    std::set<std::string> named;
    for (const xml::Element one : list.children()) {
      const std::string part = *named.insert(one.required("part")).first;
      if (const Variable& message = process_.variables[payload.variable];
          message.is_declared && message.find(part) == nullptr)
        refuse(one, is_received ? 53 : 54,
               fmt::format("the message {} has no part '{}'", message.type_name.local, part));
      const VariableId variable = data_.named(one, one.required(is_received ? "toVariable" : "fromVariable"));
      Copy copy{.source = data_.select(one, payload.variable, part),
                .target = data_.select(one, variable, "")};
      if (!is_received) std::swap(copy.source, copy.target);
      data_.check_types(one, copy);
      payload.copies.push_back(std::move(copy));
    }
    for (const Part& part : process_.variables[payload.variable].parts)
      if (!is_received && !named.contains(part.name))
        refuse(list, 50, fmt::format("there is no <toPart> for the part {}", part.name));
  }

  void read_correlation(xml::Element one) {
    using enum Correlation::Initiate;
    if (is_strict_ && is_invoke_ && one.attribute("pattern").has_value() != activity_.is_two_way)
      refuse(one, 46,
             activity_.is_two_way ? "a correlation of a request with a response needs a pattern"
                                  : "a correlation of a one-way operation takes no pattern");
    const std::string pattern = one.attribute("pattern").value_or("request");
    const bool on_sent = is_invoke_ ? pattern != "response" && pattern != "in" : !activity_.takes_request();
    const bool on_received =
        is_invoke_ ? pattern != "request" && pattern != "out" : activity_.takes_request();
    const VariableId set = data_.variable(one, "set", true);
    if (set == nothing) one.fail("<correlation> needs a set");
    Correlation::Initiate initiate = one.attribute("initiate") == "join" ? join
                                     : says_yes(one, "initiate")         ? yes
                                                                         : no;
    for (const auto& [applies, payload] :
         {std::pair(on_sent, &activity_.sent), std::pair(on_received, &activity_.received)}) {
      if (!applies || payload->variable == nothing) continue;
      Correlation correlation{set, std::exchange(initiate, no)};
      for (const QualifiedName& property : process_.variables[set].properties)
        correlation.properties.push_back(data_.property(one, payload->variable, property));
      payload->correlations.push_back(std::move(correlation));
    }
  }

  xml::Element element_;
  Activity& activity_;
  DataReader& data_;
  const Process& process_;
  const Definitions& definitions_;
  bool is_strict_;
  bool is_invoke_;
  bool is_event_;
  std::optional<xml::Element> operation_;
};

}  // namespace

QualifiedName fault_name(xml::Element at, const std::string& text, const Dialect& dialect) {
  QualifiedName name = at.qualified(text);
  // In a loose file a name without a prefix is seldom meant to be in BPEL's own namespace, so it matches in
  // any.
  if (is_bpel_space(name.space))
    name.space = text.find(':') == text.npos && !dialect.is_strict ? "" : standard_space;
  if (dialect.is_strict && name.space.empty() && !name.local.empty()) name.space = "none";
  return name;
}

PartnerLink read_partner_link(xml::Element element, const Definitions& definitions) {
  const QualifiedName type = name_in(element, "partnerLinkType");
  PartnerLink link{element.required("name"), type.local, element.attribute("myRole").has_value(),
                   element.attribute("partnerRole").has_value()};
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

void declare_event_variables(xml::Element event, DataReader& data) {
  if (event.attribute("variable")) {
    Variable own = data.typed(event, "messageType", "element", "type");
    own.name = event.required_name("variable");
    data.declare(std::move(own));
  }
  const std::vector<xml::Element> parts = members(event, "fromParts", "fromPart");
  if (parts.empty()) return;
  const Definitions& definitions = data.definitions();
  const std::optional<xml::Element> operation = definitions.operation(
      data.partner_link(event, event.required("partnerLink")).own_port, event.required("operation"));
  const std::optional<xml::Element> input = operation ? operation->child("input") : std::nullopt;
  const Variable message = input ? definitions.message(name_in(*input, "message")) : Variable();
  for (const xml::Element one : parts) {
    const Part* const declared = message.find(one.required("part"));
    const Part whole = declared != nullptr ? Part{"", declared->element, declared->type} : Part();
    const bool is_element = !whole.element.local.empty();
    const QualifiedName& type = is_element ? whole.element : whole.type;
    data.declare({.name = one.required_name("toVariable"),
                  .type = definitions.key_of(is_element ? "element" : "type", type),
                  .type_name = type,
                  .parts = {whole},
                  .place = one.place()});
  }
}

void read_messaging(xml::Element element, Activity& activity, DataReader& data) {
  MessagingReader(element, activity, data).read();
}

}  // namespace trawl::bpel
