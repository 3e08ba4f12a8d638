#include "lang/bpel/text/reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/data_reader.hpp"
#include "lang/bpel/text/messaging.hpp"

namespace trawl::bpel {
namespace {

using Kind = Activity::Kind;

/// The children of that name, whether they stand in `parent` itself or in its child `group`.
std::vector<xml::Element> members(xml::Element parent, std::string_view group, std::string_view name) {
  std::vector<xml::Element> all = parent.children(name);
  for (const xml::Element holder : parent.children(group))
    for (const xml::Element member : holder.children(name)) all.push_back(member);
  return all;
}

/// What an activity inherits from those around it.
struct Surroundings {
  ActivityId parent = nothing;
  std::uint32_t branch = 0;
  bool suppresses_join_failure = false;
  bool exits_on_standard_fault = false;
  ActivityId handled_scope = nothing;
  ActivityId faulted_scope = nothing;
};

class ProcessReader {
 public:
  explicit ProcessReader(const Definitions& definitions) : definitions_(definitions) {}

  Process read(xml::Element root) {
    if (!root.space().empty() && !is_bpel_space(root.space()))
      root.fail(fmt::format("{} is not the namespace of a version of BPEL", root.space()));
    process_.name = root.attribute("name").value_or("process");
    process_.task = root.attribute("task").value_or("");
    process_.is_sketch = root.space().ends_with("/abstract") || says_yes(root, "abstractProcess") ||
                         !process_.task.empty() ||
                         (!root.child("partnerLinks") && !root.space().ends_with("/executable"));
    for (const xml::Element extension : members(root, "extensions", "extension"))
      if (says_yes(extension, "mustUnderstand")) extension.fail("this <extension> is not supported");
    add(root, Kind::scope, {});
    for (Activity& activity : process_.activities)
      activity.is_two_way |=
          activity.takes_request() && std::ranges::any_of(process_.activities, [&](const Activity& other) {
            return other.kind == Kind::reply && other.operation == activity.operation &&
                   other.partner_link == activity.partner_link;
          });
    return std::move(process_);
  }

 private:
  Activity& at(ActivityId id) { return process_.activities[id]; }

  ActivityId open(xml::Element element, Kind kind, const Surroundings& around) {
    if (process_.activities.size() == most_activities)
      element.fail(fmt::format("a process may have {} activities at most", most_activities));
    const auto id = static_cast<ActivityId>(process_.activities.size());
    process_.activities.push_back({.kind = kind,
                                   .place = element.place(),
                                   .parent = around.parent,
                                   .end = id + 1,
                                   .first_variable = static_cast<VariableId>(process_.variables.size()),
                                   .branch = around.branch});
    if (around.parent != nothing) at(around.parent).children.push_back(id);
    return id;
  }

  /// An `invoke` with handlers of its own is read twice: as the scope that it implies, and within that.
  ActivityId add(xml::Element element, Kind kind, Surroundings around, bool has_links = true) {
    for (const char* const attribute : {"isolated", "variableAccessSerializable", "validate", "parallel"})
      if (says_yes(element, attribute))
        element.fail(fmt::format("<{}> with {}=\"yes\" is not supported", element.name(), attribute));
    if (kind == Kind::invoke && has_links &&
        (element.child("catch") || element.child("catchAll") || element.child("compensationHandler")))
      kind = Kind::scope;
    const ActivityId id = open(element, kind, around);
    around.parent = id;
    at(id).element = element.name();
    at(id).name = element.attribute("name").value_or("");
    at(id).event = element.attribute("event").value_or("");
    at(id).constraint = element.attribute("constraint").value_or("");
    at(id).suppresses_join_failure = around.suppresses_join_failure =
        says_yes(element, "suppressJoinFailure", around.suppresses_join_failure);
    at(id).exits_on_standard_fault = around.exits_on_standard_fault =
        says_yes(element, "exitOnStandardFault", around.exits_on_standard_fault);
    at(id).is_concurrent = kind == Kind::flow;
    at(id).repeats = kind == Kind::loop || kind == Kind::repeat || kind == Kind::for_each;
    if (has_links) attach_links(element, id);

    const std::size_t variables = data_.visible_variables.size();
    if (kind < Kind::sequence)
      read_basic(element, at(id), around);
    else
      read_structured(element, id, around);
    data_.visible_variables.resize(variables);
    at(id).end = static_cast<ActivityId>(process_.activities.size());
    at(id).end_variable = static_cast<VariableId>(process_.variables.size());
    return id;
  }

  ActivityId add_only_child(xml::Element parent, const Surroundings& around) {
    std::vector<xml::Element> found = parent.children();
    std::erase_if(found, [](xml::Element child) { return !kind_of(child); });
    if (found.size() != 1)
      (found.empty() ? parent : found[1])
          .fail(fmt::format("<{}> takes exactly one activity", parent.name()), "a <sequence> holds several");
    return add(found[0], kind_of(found[0]).value_or(Kind::empty), around);
  }

  /// For what may run again, or late: no link crosses its border.
  ActivityId add_enclosed_child(xml::Element parent, const Surroundings& around) {
    std::vector<LinkId> outer = std::exchange(data_.visible_links, {});
    const ActivityId id = add_only_child(parent, around);
    data_.visible_links = std::move(outer);
    return id;
  }

  void attach_links(xml::Element element, ActivityId id) {
    const auto attach = [&](xml::Element end, ActivityId Link::*role) {
      const LinkId link = data_.link(end, end.required("linkName"));
      if (std::exchange(process_.links[link].*role, id) != nothing)
        end.fail(fmt::format("the link {} has a second {}", process_.links[link].name, end.name()));
      return link;
    };
    for (const xml::Element source : members(element, "sources", "source")) {
      at(id).outgoing.push_back(attach(source, &Link::source));
      process_.links[at(id).outgoing.back()].condition = data_.expression(source, "transitionCondition");
    }
    for (const xml::Element target : members(element, "targets", "target"))
      at(id).incoming.push_back(attach(target, &Link::target));
    at(id).join = data_.expression(element, "joinCondition");
    if (const std::optional<xml::Element> targets = element.child("targets"))
      at(id).join = data_.expression(*targets, "joinCondition");
  }

  Expression condition(xml::Element holder, const char* name = "condition") {
    Expression found = data_.expression(holder, name);
    if (!found.is_given()) holder.fail(fmt::format("<{}> needs a {}", holder.name(), name));
    return found;
  }

  Timer timer(xml::Element holder) {
    return {data_.expression(holder, "for"), data_.expression(holder, "until")};
  }

  void read_basic(xml::Element element, Activity& activity, const Surroundings& around) {
    switch (activity.kind) {
      case Kind::assign:
        allow_only(element, {"copy"});
        for (const xml::Element copy : element.children("copy")) activity.copies.push_back(data_.copy(copy));
        return;
      case Kind::invoke:
        allow_only(element, {"correlations", "catch", "catchAll", "compensationHandler"});
        return read_messaging(element, activity, process_, data_, definitions_);
      case Kind::receive:
      case Kind::reply:
        allow_only(element, {"correlations"});
        return read_messaging(element, activity, process_, data_, definitions_);
      case Kind::wait:
        activity.timer = timer(element);
        return allow_only(element, {"for", "until"});
      case Kind::raise:
        activity.fault = fault_name(element, element.required("faultName"));
        activity.sent.variable = data_.variable(element, "faultVariable");
        break;
      case Kind::rethrow:
      case Kind::compensate:
        activity.owner = activity.kind == Kind::rethrow ? around.faulted_scope : around.handled_scope;
        if (activity.owner == nothing) element.fail(fmt::format("<{}> belongs in a handler", element.name()));
        activity.target = element.attribute("target").value_or(element.attribute("scope").value_or(""));
        if (!activity.target.empty() &&
            std::ranges::count(std::span(process_.activities).subspan(activity.owner + 1), activity.target,
                               &Activity::name) == 0)
          element.fail(fmt::format("there is no scope '{}' to compensate here", activity.target));
        break;
      default:
        // Some editors nest one <empty> in another.
        return allow_only(element, {"empty"});
    }
    allow_only(element, {});
  }

  void read_structured(xml::Element element, ActivityId id, const Surroundings& around) {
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
        add_enclosed_child(element, around);
        return;
      case Kind::for_each:
        allow_only(element, {"scope", "startCounterValue", "finalCounterValue"});
        at(id).conditions = {condition(element, "startCounterValue"),
                             condition(element, "finalCounterValue")};
        counter_ = element.required_name("counterName");
        add_enclosed_child(element, around);
        at(id).counter = at(id + 1).first_variable;
        return;
      case Kind::pick:
        allow_only(element, {"onMessage", "onAlarm"});
        at(id).creates_instance = says_yes(element, "createInstance");
        for (const xml::Element branch : element.children("onMessage")) add(branch, Kind::on_message, around);
        if (at(id).children.empty()) element.fail("<pick> needs an <onMessage>");
        for (const xml::Element branch : element.children("onAlarm")) add(branch, Kind::on_alarm, around);
        return;
      case Kind::on_message:
        allow_only(element, {"*", "correlations"});
        read_messaging(element, at(id), process_, data_, definitions_);
        at(id).creates_instance = at(at(id).parent).creates_instance;
        add_only_child(element, around);
        return;
      case Kind::on_alarm:
        allow_only(element, {"*", "for", "until"});
        at(id).timer = timer(element);
        add_only_child(element, around);
        return;
      default:
        return read_scope(element, id, around);
    }
  }

  void read_flow(xml::Element element, ActivityId id, Surroundings around) {
    allow_only(element, {"*", "links"});
    const std::size_t outer = data_.visible_links.size(), first = process_.links.size();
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
        links[index].fail(
            fmt::format("the link {} has no {}", link.name, link.source == nothing ? "source" : "target"));
    data_.visible_links.resize(outer);
  }

  void read_choice(xml::Element element, ActivityId id, const Surroundings& around) {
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

  void declare_in_scope(xml::Element element, ActivityId id) {
    // The counter of a loop belongs to the scope that is its body.
    if (!counter_.empty())
      data_.declare(
          {.name = std::exchange(counter_, {}), .parts = {{.type = {xml::schema_space, "unsignedInt"}}}});
    for (const xml::Element link : members(element, "partnerLinks", "partnerLink"))
      process_.partner_links.push_back(read_partner_link(link, definitions_));
    for (const xml::Element declared : members(element, "variables", "variable")) {
      allow_only(declared, {"from"});
      Variable variable = data_.typed(declared, "messageType", "element", "type");
      variable.name = declared.required_name("name");
      const std::optional<xml::Element> from = declared.child("from");
      Copy first = from ? data_.source(*from) : Copy{.literal = Piece{"false"}};
      const bool is_flag_of_task = !process_.task.empty() && variable.type == "boolean";
      first.target.variable = data_.declare(std::move(variable));
      if (from || is_flag_of_task) at(id).copies.push_back(std::move(first));
    }
    for (const xml::Element declared : members(element, "correlationSets", "correlationSet")) {
      Variable set{.name = declared.required("name")};
      const std::string list = declared.required("properties");
      for (std::string_view rest = list; !(rest = xml::trimmed(rest)).empty();) {
        const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
        set.properties.push_back(declared.qualified(word));
        rest.remove_prefix(word.size());
      }
      if (set.properties.empty()) declared.fail("a correlation set needs a property");
      data_.declare(std::move(set));
    }
  }

  void read_scope(xml::Element element, ActivityId id, Surroundings around) {
    if (element.name() == "invoke") {
      add(element, Kind::invoke, around, false);
    } else {
      allow_only(element, {"*", "import", "extensions", "partners", "partnerLinks", "messageExchanges",
                           "variables", "correlationSets", "faultHandlers", "compensationHandler"});
      declare_in_scope(element, id);
      add_only_child(element, around);
    }
    open(element, Kind::compensate, around);

    around.handled_scope = id;
    if (const std::optional<xml::Element> handler = element.child("compensationHandler")) {
      allow_only(*handler, {"*"});
      Surroundings late = around;
      late.faulted_scope = nothing;
      const ActivityId child = add_enclosed_child(*handler, late);
      at(id).compensation = child;
    }
    around.faulted_scope = id;
    for (const xml::Element handlers : element.children("faultHandlers"))
      allow_only(handlers, {"catch", "catchAll"});
    for (const char* const name : {"catch", "catchAll"})
      for (const xml::Element handler : members(element, "faultHandlers", name))
        read_catch(handler, id, around);
  }

  void read_catch(xml::Element element, ActivityId scope, const Surroundings& around) {
    allow_only(element, {"*"});
    const std::size_t variables = data_.visible_variables.size();
    if (element.attribute("faultMessageType") || element.attribute("faultElement")) {
      Variable own = data_.typed(element, "faultMessageType", "faultElement", "faultType");
      own.name = element.required_name("faultVariable");
      data_.declare(std::move(own));
    }
    FaultKind caught{fault_name(element, element.attribute("faultName").value_or("")),
                     data_.variable(element, "faultVariable")};
    caught.handler = add_only_child(element, around);
    at(scope).faults.push_back(caught);
    data_.visible_variables.resize(variables);
  }

  const Definitions& definitions_;
  Process process_;
  DataReader data_{process_, definitions_};
  std::string counter_;
};

/// A message that no WSDL file declares has the parts that any variable of its type is seen to have.
void share_undeclared_parts(std::vector<Process>& processes) {
  std::map<std::string, Variable> types;
  for (const Process& process : processes)
    for (const Variable& variable : process.variables)
      for (const Part& part : variable.parts)
        if (!variable.is_declared && types[variable.type].find(part.name) == nullptr)
          types[variable.type].parts.push_back(part);
  for (Process& process : processes)
    for (Variable& variable : process.variables)
      if (!variable.is_declared) variable.parts = types[variable.type].parts;
}

}  // namespace

Project::Project(std::span<const Sources::File> files) {
  std::vector<xml::Document> documents;
  for (const Sources::File& file : files) {
    const xml::Document document(file.name, file.text);
    if (document.root().name() == "process")
      documents.push_back(document);
    else
      definitions.add(document);
  }
  for (const xml::Document& document : documents) {
    Process process = ProcessReader(definitions).read(document.root());
    if (std::ranges::count(processes, process.name, &Process::name) != 0)
      document.root().fail(fmt::format("another process is named {} too", process.name));
    processes.push_back(std::move(process));
  }
  if (processes.empty())
    throw InputError(Diagnostic{{files.front().name}, "this file holds no BPEL process"});
  share_undeclared_parts(processes);
}

}  // namespace trawl::bpel
