#include <fmt/core.h>

#include "lang/bpel/text/messaging.hpp"
#include "lang/bpel/text/process_reader.hpp"

namespace trawl::bpel {

void ProcessReader::read_scope(xml::Element element, ActivityId id, Surroundings around) {
  if (element.name() == "invoke") {
    add(element, Kind::invoke, around, false);
  } else {
    allow_only(element, {"*", "import", "extensions", "partners", "partnerLinks", "messageExchanges",
                         "variables", "correlationSets", "faultHandlers", "eventHandlers",
                         id != 0 || !dialect_.is_strict ? "compensationHandler" : "*",
                         id != 0 ? "terminationHandler" : "*"});
    at(id).is_isolated = says_yes(element, "isolated") || says_yes(element, "variableAccessSerializable");
    declare_in_scope(element, id);
    add_only_child(element, around);
  }
  open(element, Kind::compensate, around);
  for (const xml::Element handlers : element.children("eventHandlers")) {
    allow_only(handlers,
               {dialect_.is_second || !handlers.child("onMessage") ? "onEvent" : "onMessage", "onAlarm"});
    for (const xml::Element handler : handlers.children()) read_event_handler(handler, id, around);
  }

  around.handled_scope = id;
  Surroundings without_fault = around;
  without_fault.faulted_scope = nothing;
  if (const std::optional<xml::Element> handler = element.child("compensationHandler")) {
    allow_only(*handler, {"*"});
    const ActivityId child = add_enclosed_child(*handler, without_fault);
    at(id).compensation = child;
  }
  if (const std::optional<xml::Element> handler = element.child("terminationHandler")) {
    allow_only(*handler, {"*"});
    const ActivityId child = add_only_child(*handler, without_fault);
    at(id).termination = child;
  }
  around.faulted_scope = id;
  for (const xml::Element handlers : element.children("faultHandlers"))
    allow_only(handlers, {"catch", "catchAll"});
  for (const char* const name : {"catch", "catchAll"})
    for (const xml::Element handler : members(element, "faultHandlers", name))
      read_catch(handler, id, around);
}

void ProcessReader::declare_in_scope(xml::Element element, ActivityId id) {
  const xml::Element holder = element.parent().value_or(element);
  const bool is_event = holder.name() == "onEvent";
  // The counter of a loop is the first variable of the scope that is its body.
  if (holder.name() == "forEach")
    data_.declare({.name = holder.required_name("counterName"),
                   .type = "unsignedInt",
                   .type_name = {xml::schema_space, "unsignedInt"},
                   .parts = {{.type = {xml::schema_space, "unsignedInt"}}}});
  for (const xml::Element link : members(element, "partnerLinks", "partnerLink"))
    declare_partner_link(link, id);
  if (id == 0 || is_event || (holder.name() == "forEach" && at(at(id).parent).is_concurrent))
    data_.visible_exchanges.emplace_back("", id);
  for (const xml::Element exchange : members(element, "messageExchanges", "messageExchange"))
    data_.visible_exchanges.emplace_back(exchange.required("name"), id);
  if (is_event) declare_event_variables(holder, data_);
  for (const xml::Element declared : members(element, "variables", "variable")) {
    allow_only(declared, {"from"});
    Variable variable = data_.typed(declared, "messageType", "element", "type");
    variable.name = declared.required_name("name");
    const std::optional<xml::Element> from = declared.child("from");
    Copy first = from ? data_.source(*from) : Copy{.literal = Piece{"false"}};
    const bool is_flag_of_task = !process_.task.empty() && variable.type == "boolean";
    first.target = data_.select(declared, data_.declare(std::move(variable)), "");
    if (from) data_.check_types(*from, first);
    if (from || is_flag_of_task) at(id).copies.push_back(std::move(first));
  }
  for (const xml::Element declared : members(element, "correlationSets", "correlationSet")) {
    Variable set{.name = declared.required("name")};
    for (const std::string& word : xml::words(declared.required("properties")))
      set.properties.push_back(declared.qualified(word));
    if (set.properties.empty()) declared.fail("a correlation set needs a property");
    data_.declare(std::move(set));
  }
  if (is_event) read_messaging(holder, at(at(id).parent), data_);
}

void ProcessReader::declare_partner_link(xml::Element element, ActivityId scope) {
  PartnerLink link = read_partner_link(element, definitions_);
  link.scope = scope;
  if (assigned_links_.contains(link.name)) {
    link.endpoint =
        data_.declare({.parts = {{.element = {reference_space, "service-ref"}}}, .is_endpoint = true});
    process_.variables[link.endpoint].name = link.name;
    // Unless it is told not to, a deployment gives each partner an address.
    if (says_yes(element, "initializePartnerRole", true))
      at(scope).copies.push_back({.literal = endpoint_of(address_of(process_.name, link.name) + ":partner"),
                                  .target = {link.endpoint}});
  }
  data_.visible_partner_links.push_back(process_.partner_links.size());
  process_.partner_links.push_back(std::move(link));
}

void ProcessReader::read_catch(xml::Element element, ActivityId scope, const Surroundings& around) {
  allow_only(element, {"*"});
  const DataReader::Depth depth = data_.depth();
  if (element.attribute("faultMessageType") || element.attribute("faultElement")) {
    Variable own = data_.typed(element, "faultMessageType", "faultElement", "faultType");
    own.name = element.required_name("faultVariable");
    data_.declare(std::move(own));
  }
  FaultKind caught{fault_name(element, element.attribute("faultName").value_or(""), dialect_),
                   data_.variable(element, "faultVariable")};
  caught.handler = add_only_child(element, around);
  at(scope).faults.push_back(caught);
  data_.leave(depth);
}

/// Several runs of a handler may overlap, so it is read once for each lane in which one can run. A last lane
/// never runs, and shows when the others were too few.
void ProcessReader::read_event_handler(xml::Element element, ActivityId scope, Surroundings around) {
  const bool is_alarm = element.name() == "onAlarm", repeats = !is_alarm || element.child("repeatEvery");
  const std::uint32_t lanes = repeats ? lanes_.of_handler(around.is_in_lane) + 1 : 1;
  const auto first = static_cast<ActivityId>(process_.activities.size());
  around.branch = process_.branches++;
  around.is_in_lane = around.is_in_lane || repeats;
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    const ActivityId id = add(element, is_alarm ? Kind::on_alarm : Kind::on_message, around);
    at(id).first_lane = first;
    at(id).repeats = repeats;
    at(id).is_spare = repeats && lane + 1 == lanes;
    note_lane(first, id);
  }
  at(scope).events.push_back(first);
  at(scope).is_concurrent = true;
}

}  // namespace trawl::bpel
