#include "lang/bpel/text/process_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/extensions.hpp"
#include "lang/bpel/text/messaging.hpp"
#include "lang/bpel/text/sharing.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {

Process ProcessReader::read() {
  if (!root_.space().empty() && !is_bpel_space(root_.space()))
    root_.fail(fmt::format("{} is not the namespace of a version of BPEL", root_.space()));
  process_.name = root_.attribute("name").value_or("process");
  process_.task = root_.attribute("task").value_or("");
  drop_extensions(root_, dialect_);
  bool has_partner_links = false;
  for (const xml::Element element : descendants(root_)) {
    require_xpath(element);
    has_partner_links = has_partner_links || element.name() == "partnerLinks";
    if (element.name() == "to" || element.attribute("endpointReference") == "partnerRole")
      assigned_links_.insert(element.attribute("partnerLink").value_or(""));
  }
  process_.is_sketch = root_.space().ends_with("/abstract") || says_yes(root_, "abstractProcess") ||
                       !process_.task.empty() || (!has_partner_links && !dialect_.is_executable);
  check_for_slips(root_);
  check_structure(root_, dialect_);
  check_imports(root_, dialect_, definitions_);
  add(root_, Kind::scope, {});
  std::set<std::pair<std::string, std::string>> answered;
  for (const Activity& activity : process_.activities)
    if (activity.kind == Kind::reply) answered.emplace(activity.partner_link, activity.operation);
  for (Activity& activity : process_.activities)
    activity.is_two_way |=
        activity.takes_request() && answered.contains({activity.partner_link, activity.operation});
  check_control_flow(process_, dialect_);
  note_sharing(process_);
  return std::move(process_);
}

ActivityId ProcessReader::open(xml::Element element, Kind kind, const Surroundings& around) {
  if (process_.activities.size() == most_activities)
    element.fail(fmt::format("a process may have {} activities at most", most_activities),
                 around.is_in_lane ? "each copy of a handler or parallel loop counts; lower --copies" : "");
  const auto id = static_cast<ActivityId>(process_.activities.size());
  process_.activities.push_back({.kind = kind,
                                 .place = element.place(),
                                 .parent = around.parent,
                                 .end = id + 1,
                                 .first_variable = static_cast<VariableId>(process_.variables.size()),
                                 .branch = around.branch,
                                 .original = id});
  if (around.parent != nothing) at(around.parent).children.push_back(id);
  return id;
}

/// An `invoke` with handlers of its own is read twice: as the scope that it implies, and within that.
ActivityId ProcessReader::add(xml::Element element, Kind kind, Surroundings around, bool has_links) {
  if (kind == Kind::invoke && has_links &&
      (element.child("catch") || element.child("catchAll") || element.child("compensationHandler")))
    kind = Kind::scope;
  const ActivityId id = open(element, kind, around);
  around.parent = id;
  at(id).element = element.name();
  // An extension that may be ignored does nothing, but it has a name and links.
  const bool is_extension = element.name() == "extensionActivity";
  if (is_extension && !element.children().empty()) element = element.children()[0];
  at(id).name = element.attribute("name").value_or("");
  at(id).event = element.attribute("event").value_or("");
  at(id).constraint = element.attribute("constraint").value_or("");
  at(id).suppresses_join_failure = around.suppresses_join_failure =
      says_yes(element, "suppressJoinFailure", around.suppresses_join_failure);
  at(id).exits_on_standard_fault = around.exits_on_standard_fault =
      says_yes(element, "exitOnStandardFault", around.exits_on_standard_fault);
  if (has_links) attach_links(element, id);

  const DataReader::Depth depth = data_.depth();
  if (kind >= Kind::sequence)
    read_structured(element, id, around);
  else if (!is_extension)
    read_basic(element, at(id), around);
  data_.leave(depth);
  at(id).end = static_cast<ActivityId>(process_.activities.size());
  at(id).end_variable = static_cast<VariableId>(process_.variables.size());
  return id;
}

ActivityId ProcessReader::add_only_child(xml::Element parent, const Surroundings& around) {
  std::vector<xml::Element> found = parent.children();
  std::erase_if(found, [](xml::Element child) { return !kind_of(child); });
  if (found.size() != 1)
    (found.empty() ? parent : found[1])
        .fail(fmt::format("<{}> takes exactly one activity", parent.name()), "a <sequence> holds several");
  return add(found[0], kind_of(found[0]).value_or(Kind::empty), around);
}

/// For what may run again, or late: no link crosses its border.
ActivityId ProcessReader::add_enclosed_child(xml::Element parent, const Surroundings& around) {
  const std::size_t outer = std::exchange(data_.hidden_links, data_.visible_links.size());
  const ActivityId id = add_only_child(parent, around);
  data_.hidden_links = outer;
  return id;
}

void ProcessReader::attach_links(xml::Element element, ActivityId id) {
  const auto attach = [&](xml::Element end, ActivityId Link::*role) {
    const LinkId link = data_.link(end, end.required("linkName"));
    if (std::exchange(process_.links[link].*role, id) != nothing)
      refuse(end, 66, fmt::format("the link {} has a second {}", process_.links[link].name, end.name()));
    return link;
  };
  for (const xml::Element sources : element.children("sources")) allow_only(sources, {"source"});
  for (const xml::Element targets : element.children("targets"))
    allow_only(targets, {"target", "joinCondition"});
  for (const xml::Element source : members(element, "sources", "source")) {
    allow_only(source, {"transitionCondition"});
    at(id).outgoing.push_back(attach(source, &Link::source));
    process_.links[at(id).outgoing.back()].condition = data_.expression(source, "transitionCondition");
  }
  for (const xml::Element target : members(element, "targets", "target")) {
    allow_only(target, {});
    at(id).incoming.push_back(attach(target, &Link::target));
  }
  at(id).join = data_.join_condition(element.child("targets").value_or(element), at(id).incoming);
}

Expression ProcessReader::condition(xml::Element holder, const char* name) {
  Expression found = data_.expression(holder, name);
  if (!found.is_given()) holder.fail(fmt::format("<{}> needs a {}", holder.name(), name));
  return found;
}

Timer ProcessReader::timer(xml::Element holder) {
  Timer found{data_.expression(holder, "for"), data_.expression(holder, "until"),
              data_.expression(holder, "repeatEvery")};
  const bool has_both = found.duration.is_given() && found.deadline.is_given();
  const bool has_none = !found.duration.is_given() && !found.deadline.is_given() && !found.period.is_given();
  if (has_both || (has_none && dialect_.is_strict))
    holder.fail(fmt::format("<{}> takes either <for> or <until>", holder.name()));
  return found;
}

void ProcessReader::read_basic(xml::Element element, Activity& activity, const Surroundings& around) {
  switch (activity.kind) {
    case Kind::assign:
      return read_assign(element, activity);
    case Kind::invoke:
      allow_only(element,
                 {"correlations", "catch", "catchAll", "compensationHandler", "toParts", "fromParts"});
      return read_messaging(element, activity, data_);
    case Kind::receive:
    case Kind::reply:
      allow_only(element, {"correlations", activity.kind == Kind::reply ? "toParts" : "fromParts"});
      return read_messaging(element, activity, data_);
    case Kind::wait:
      activity.timer = timer(element);
      return allow_only(element, {"for", "until"});
    case Kind::validate:
      for (const std::string& name : xml::words(element.required("variables")))
        if (name != "##opaque") activity.validated.push_back(data_.named(element, name));
      break;
    case Kind::raise:
      activity.fault = fault_name(element, element.required("faultName"), dialect_);
      activity.sent.variable = data_.variable(element, "faultVariable");
      break;
    case Kind::rethrow:
    case Kind::compensate:
      activity.owner = activity.kind == Kind::rethrow ? around.faulted_scope : around.handled_scope;
      if (activity.owner == nothing)
        refuse(element,
               activity.kind == Kind::rethrow        ? 6
               : element.name() == "compensateScope" ? 7
                                                     : 8,
               fmt::format("<{}> belongs in a handler{}", element.name(),
                           activity.kind == Kind::rethrow ? " of faults" : ""));
      activity.target = element.attribute("target").value_or(element.attribute("scope").value_or(""));
      if (!activity.target.empty() &&
          std::ranges::count(std::span(process_.activities).subspan(activity.owner + 1), activity.target,
                             &Activity::name) == 0)
        refuse(element, 77, fmt::format("there is no scope '{}' to compensate here", activity.target));
      break;
    default:
      // Some editors nest one <empty> in another.
      return allow_only(element, {"empty"});
  }
  allow_only(element, {});
}

void ProcessReader::read_assign(xml::Element element, Activity& activity) {
  allow_only(element, {"copy", "extensionAssignOperation"});
  for (const xml::Element copy : element.children("copy")) {
    const VariableId target = activity.copies.emplace_back(data_.copy(copy)).target.variable;
    if (says_yes(element, "validate") && !process_.variables[target].is_endpoint &&
        std::ranges::count(activity.validated, target) == 0)
      activity.validated.push_back(target);
  }
}

void ProcessReader::read_structured(xml::Element element, ActivityId id, const Surroundings& around) {
  const bool is_event = at(id).parent != nothing && at(at(id).parent).kind == Kind::scope;
  switch (at(id).kind) {
    case Kind::sequence:
      allow_only(element, {"*"});
      for (const xml::Element child : element.children())
        if (const std::optional<Kind> kind = kind_of(child)) add(child, *kind, around);
      return;
    case Kind::flow:
      return read_flow(element, id, around);
    case Kind::choice:
      return read_choice(element, id, around);
    case Kind::loop:
    case Kind::repeat:
      allow_only(element, {"*", "condition"});
      at(id).conditions = {condition(element)};
      at(id).repeats = true;
      add_enclosed_child(element, around);
      return;
    case Kind::for_each:
      return read_for_each(element, id, around);
    case Kind::pick:
      allow_only(element, {"onMessage", "onAlarm"});
      at(id).creates_instance = says_yes(element, "createInstance");
      for (const xml::Element branch : element.children("onMessage")) add(branch, Kind::on_message, around);
      if (at(id).children.empty()) element.fail("<pick> needs an <onMessage>");
      for (const xml::Element branch : element.children("onAlarm")) add(branch, Kind::on_alarm, around);
      return;
    case Kind::on_message:
      allow_only(element, {"*", "correlations", "fromParts"});
      // The names in an `onEvent` are those of its scope, which therefore reads them.
      if (element.name() != "onEvent") read_messaging(element, at(id), data_);
      at(id).creates_instance = at(at(id).parent).creates_instance;
      break;
    case Kind::on_alarm:
      allow_only(element, {"*", "for", "until", is_event ? "repeatEvery" : "for"});
      at(id).timer = timer(element);
      break;
    default:
      return read_scope(element, id, around);
  }
  if (!is_event) {
    add_only_child(element, around);
    return;
  }
  if (dialect_.is_second && !element.child("scope"))
    element.fail(fmt::format("<{}> takes a <scope>", element.name()));
  Surroundings own = around;
  own.branch = process_.branches++;
  add_enclosed_child(element, own);
}

void ProcessReader::read_flow(xml::Element element, ActivityId id, Surroundings around) {
  allow_only(element, {"*", "links"});
  at(id).is_concurrent = true;
  const std::size_t first = process_.links.size();
  const std::vector<xml::Element> links = members(element, "links", "link");
  for (const xml::Element link : links) {
    data_.visible_links.push_back(static_cast<LinkId>(process_.links.size()));
    process_.links.push_back({link.required("name"), id});
  }
  for (const xml::Element child : element.children()) {
    const std::optional<Kind> kind = kind_of(child);
    if (!kind) continue;
    if (!at(id).children.empty()) around.branch = process_.branches++;
    add(child, *kind, around);
  }
  for (std::size_t index = 0; index < links.size(); ++index)
    if (const Link& link = process_.links[first + index]; link.source == nothing || link.target == nothing)
      refuse(links[index], 66,
             fmt::format("the link {} has no {}", link.name, link.source == nothing ? "source" : "target"));
}

void ProcessReader::read_choice(xml::Element element, ActivityId id, const Surroundings& around) {
  const bool is_switch = element.name() == "switch";
  if (is_switch)
    allow_only(element, {"case", "otherwise"});
  else
    allow_only(element, {"*", "condition", "elseif", "else"});
  std::vector<xml::Element> cases = element.children(is_switch ? "case" : "elseif");
  const std::vector<xml::Element> defaults = element.children(is_switch ? "otherwise" : "else");
  for (const xml::Element one : cases) allow_only(one, {"*", "condition"});
  if (!is_switch) cases.insert(cases.begin(), element);
  if (cases.empty() || defaults.size() > 1)
    element.fail(fmt::format("<{}> needs a condition, and takes one default at most", element.name()));
  for (const xml::Element one : cases) {
    at(id).conditions.push_back(condition(one));
    add_only_child(one, around);
  }
  for (const xml::Element one : defaults) {
    allow_only(one, {"*"});
    add_only_child(one, around);
  }
}

void ProcessReader::read_for_each(xml::Element element, ActivityId id, Surroundings around) {
  allow_only(element, {"scope", "startCounterValue", "finalCounterValue", "completionCondition"});
  at(id).conditions = {condition(element, "startCounterValue"), condition(element, "finalCounterValue")};
  for (const xml::Element completion : element.children("completionCondition")) {
    allow_only(completion, {"branches"});
    if (!completion.child("branches")) continue;
    at(id).conditions.push_back(condition(completion, "branches"));
    at(id).counts_only_successes = says_yes(*completion.child("branches"), "successfulBranchesOnly");
  }
  at(id).is_concurrent = says_yes(element, "parallel");
  at(id).repeats = !at(id).is_concurrent;
  double lanes = 1;
  if (at(id).is_concurrent) {
    constexpr double most_constant_lanes = 1'000;
    const std::optional<double> first = constant_number(at(id).conditions[0]),
                                last = constant_number(at(id).conditions[1]);
    lanes = first && last && *last - *first < most_constant_lanes ? std::max(*last - *first + 1, 1.0)
                                                                  : lanes_.of_loop(around.is_in_lane);
    around.is_in_lane = true;
  }
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    if (lane > 0) around.branch = process_.branches++;
    note_lane(id + 1, add_enclosed_child(element, around));
  }
}

void ProcessReader::note_lane(ActivityId first, ActivityId lane) {
  for (ActivityId id = lane; id < at(lane).end; ++id) at(id).original = at(first + id - lane).original;
}

}  // namespace trawl::bpel
