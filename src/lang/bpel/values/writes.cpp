#include "lang/bpel/values/writes.hpp"

#include <algorithm>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

ActivityId common_ancestor(const Process& process, ActivityId one, ActivityId other) {
  while (!process.contains(one, other)) one = process.activities[one].parent;
  return one;
}

/// The innermost activity that repeats and is, or holds, this one.
ActivityId loop_around(const Process& process, ActivityId id) {
  while (id != nothing && !process.activities[id].repeats) id = process.activities[id].parent;
  return id;
}

bool is_in_compensation(const Process& process, ActivityId id) {
  for (; process.activities[id].parent != nothing; id = process.activities[id].parent)
    if (process.activities[process.activities[id].parent].compensation == id) return true;
  return false;
}

bool is_earlier(Moment one, Moment other) {
  return std::tie(one.activity, one.order) < std::tie(other.activity, other.order);
}

/// Whether every run that comes to `use` has just before, in its sequence or on its way in, made the write.
bool dominates(const Process& process, const Write& write, Moment use) {
  if (!write.is_certain || write.target.query.is_given() || !is_earlier(write.at, use)) return false;
  const Activity& activity = process.activities[write.at.activity];
  // A handler also runs if the scope was cut short, but not before its variables have their first values.
  return process.contains(write.at.activity, use.activity) ||
         (activity.incoming.empty() && process.activities[activity.parent].kind == Activity::Kind::sequence &&
          process.contains(activity.parent, use.activity));
}

/// The node that a path of plain names leads to, or else SIZE_MAX.
std::size_t node_at(Shape& shape, const Expression& query) {
  const PlainPath path = plain_path(query);
  std::size_t at = 0;
  for (const QualifiedName& name : path.steps) {
    std::vector<std::vector<std::size_t>> found = shape.children(at, {name});
    if (found.empty() && shape.nodes[at].rest != Shape::Node::Rest::none) {
      shape.grow(at, Shape::Node::Kind::element, name);
      found = shape.children(at, {name});
    }
    if (found.empty()) return SIZE_MAX;
    at = found[0].back();
  }
  return path.is_all || !query.is_given() ? at : SIZE_MAX;
}

}  // namespace

bool runs_repeatedly(const Process& process, ActivityId id) { return loop_around(process, id) != nothing; }

Writes::Writes(const System& system, std::vector<Inlet>& inlets) : system_(system), inlets_(inlets) {
  const std::vector<Process>& processes = system.project.processes;
  for (std::uint32_t index = 0; index < processes.size(); ++index)
    for (ActivityId id = 0; id < processes[index].activities.size(); ++id)
      if (const Activity& activity = processes[index].activities[id]; activity.sent.variable != nothing)
        senders_.emplace(activity.operation, Moment{index, id, sending});
  for (std::uint32_t index = 0; index < processes.size(); ++index) {
    const Process& process = processes[index];
    for (VariableId id = 0; process.is_sketch && id < process.variables.size(); ++id)
      if (process.variables[id].properties.empty() && !process.variables[id].is_endpoint)
        add_open({index}, id);
    for (ActivityId id = 0; id < process.activities.size(); ++id) add_activity(index, id);
  }
}

void Writes::add(Write write) {
  by_part_[{write.at.process, write.target.variable, write.target.part}].push_back(writes_.size());
  writes_.push_back(std::move(write));
}

void Writes::add_activity(std::uint32_t process, ActivityId id) {
  const Activity& activity = system_.project.processes[process].activities[id];
  add_copies({process, id, 2}, activity.copies);
  add_copies({process, id, 2}, activity.sent.copies);
  add_copies({process, id, receiving + 2}, activity.received.copies);
  add_correlations({process, id, sending}, activity.sent, false);
  if (activity.kind == Activity::Kind::for_each) add_counter(process, id);
  if (activity.takes_request()) add_request({process, id, receiving}, activity);
  if (activity.kind == Activity::Kind::invoke && activity.is_two_way)
    add_answer({process, id, receiving}, activity);
  for (const FaultKind& caught : activity.faults)
    if (caught.handler != nothing && caught.variable != nothing)
      add_caught({process, caught.handler, 0}, caught.variable);
}

void Writes::add_copies(Moment first, const std::vector<Copy>& copies) {
  const Process& process = system_.project.processes[first.process];
  for (std::uint32_t index = 0; index < copies.size(); ++index) {
    const Copy& copy = copies[index];
    const Moment at{first.process, first.activity, first.order + index};
    Write write{.source = copy.source,
                .read_at = at,
                .at = at,
                .target = copy.target,
                .keeps_source_name = copy.keeps_source_name,
                .may_keep_attributes = !copy.target.is_simple && !copies_element(copy),
                .is_certain = !copy.may_find_nothing};
    const Variable& target = process.variables[copy.target.variable];
    const bool is_whole = target.is_message && copy.target.part.empty();
    if (copy.literal) write.literals = {*copy.literal};
    if (copy.expression.is_given()) write.expression = &copy.expression;
    if (is_whole && copy.expression.is_opaque)
      add_open(at, copy.target.variable);
    else if (is_whole)
      add_parts(at, copy.source.variable, at, copy.target.variable);
    else if (copy.expression.is_opaque)
      add_inlet(std::move(write), {at.process, at.activity, copy.target.variable, copy.target.part, index});
    else
      add(std::move(write));
  }
}

void Writes::add_counter(std::uint32_t process, ActivityId id) {
  constexpr double most_listed = 20;
  const Activity& loop = system_.project.processes[process].activities[id];
  const std::optional<double> first = constant_number(loop.conditions[0]);
  const std::optional<double> last = constant_number(loop.conditions[1]);
  for (const ActivityId body : loop.children) {
    Write write{.at = {process, body, 0},
                .target = {system_.project.processes[process].activities[body].first_variable}};
    for (int offset = 0; first && last && *last - *first < most_listed && offset <= *last - *first; ++offset)
      write.literals.push_back({xml::number_text(*first + offset)});
    add(std::move(write));
  }
}

void Writes::add_inlet(Write write, Inlet::Key key) {
  const Process& process = system_.project.processes[key.process];
  const Variable& variable = process.variables[key.variable];
  Inlet inlet{key, Shape(system_.project.definitions, variable, *variable.find(key.part))};
  inlet.top = node_at(inlet.shape, write.target.query);
  if (inlet.top == SIZE_MAX) {
    inlet.shape = Shape(system_.project.definitions, variable, {key.part});
    inlet.top = 0;
  }
  const auto holds_it = [&key](const Activity& one) {
    return one.repeats && one.first_variable <= key.variable && key.variable < one.end_variable;
  };
  inlet.repeats = system_.may_mix_instances(key.process) ||
                  (key.activity == nothing ? std::ranges::any_of(process.activities, holds_it)
                                           : runs_repeatedly(process, key.activity));
  write.inlet = inlets_.size();
  inlets_.push_back(std::move(inlet));
  add(std::move(write));
}

void Writes::add_open(Moment at, VariableId variable, const std::vector<Correlation>& correlations) {
  if (variable == nothing) return;
  for (const Part& part : system_.project.processes[at.process].variables[variable].parts) {
    Write write{.at = at, .target = {variable, part.name}};
    if (at.activity == nothing) write.at.activity = 0;
    for (const Correlation& correlation : correlations)
      for (const Selection& property : correlation.properties)
        if (correlation.initiate == Correlation::Initiate::no && property.part == part.name)
          write.pinned.push_back(&property);
    add_inlet(std::move(write), {at.process, at.activity, variable, part.name});
  }
}

void Writes::add_parts(Moment from, VariableId sent, Moment to, VariableId received, bool is_certain) {
  if (sent == nothing || received == nothing) return;
  const Variable& source = system_.project.processes[from.process].variables[sent];
  const Variable& target = system_.project.processes[to.process].variables[received];
  for (const Part& given : source.parts)
    for (const Part& taken : target.parts)
      if (given.name == taken.name || !source.is_message || !target.is_message)
        add({.source = {sent, given.name},
             .read_at = from,
             .at = to,
             .target = {received, taken.name},
             .is_certain = is_certain});
}

void Writes::add_message(Moment at, VariableId variable, const Value& message) {
  if (variable == nothing) return;
  const bool has_parts = system_.project.processes[at.process].variables[variable].is_message;
  for (const auto& [part, text] : message)
    add({.literals = {{text, true}}, .at = at, .target = {variable, has_parts ? part : ""}});
}

void Writes::add_request(Moment at, const Activity& activity) {
  const Payload& payload = activity.received;
  const std::uint32_t port = system_.port_of.at({at.process, at.activity});
  const bool is_open = system_.ports[port].is_open && !system_.is_scripted();
  if (is_open) add_open(at, payload.variable, payload.correlations);
  if (const auto queue = system_.origin.queues.find(port); queue != system_.origin.queues.end())
    for (const Letter& letter : queue->second) add_message(at, payload.variable, letter.message);
  for (auto [found, last] = senders_.equal_range(activity.operation); found != last; ++found) {
    const Moment from = found->second;
    const Activity& sender = system_.project.processes[from.process].activities[from.activity];
    if (sender.kind == Activity::Kind::invoke && from.process != at.process)
      add_parts(from, sender.sent.variable, at, payload.variable);
  }
  add_correlations({at.process, at.activity, receiving + 1}, payload, is_open);
}

void Writes::add_answer(Moment at, const Activity& activity) {
  const Payload& payload = activity.received;
  const std::pair<std::uint32_t, ActivityId> key{at.process, at.activity};
  const bool is_outside = !system_.port_of.contains(key);
  const bool is_open = is_outside && !system_.answers.contains(key);
  if (is_open) add_open(at, payload.variable, payload.correlations);
  for (const FaultKind& fault : activity.faults)
    if (is_open) add_open(at, fault.variable);
  std::set<VariableId> fault_data;
  for (auto [found, last] = system_.answers.equal_range(key); found != last; ++found) {
    if (found->second.answer.name.local.empty()) add_message(at, payload.variable, found->second.answer.data);
    fault_data.insert(found->second.fault_data);
  }
  for (const VariableId variable : fault_data) add_open(at, variable);
  for (auto [found, last] = senders_.equal_range(activity.operation); found != last; ++found) {
    const Moment from = found->second;
    const Activity& sender = system_.project.processes[from.process].activities[from.activity];
    if (sender.kind == Activity::Kind::reply && from.process != at.process)
      add_parts(from, sender.sent.variable, at, payload.variable);
  }
  add_correlations({at.process, at.activity, receiving + 1}, payload, is_open);
}

void Writes::add_caught(Moment at, VariableId variable) {
  const std::vector<Process>& processes = system_.project.processes;
  const Variable& caught = processes[at.process].variables[variable];
  const auto offer = [&](Moment from, const Payload& thrown) {
    if (thrown.variable != nothing &&
        system_.fit_of(caught, processes[from.process].type_of(thrown)) != Fit::none)
      add_parts(from, thrown.variable, at, variable);
  };
  for (const auto& [operation, from] : senders_)
    if (const Activity& sender = processes[from.process].activities[from.activity];
        !sender.fault.local.empty())
      offer(from, sender.sent);
  for (const Activity& activity : processes[at.process].activities)
    for (const FaultKind& declared : activity.faults)
      if (declared.handler == nothing) offer({at.process}, {declared.variable});
  for (const auto& [key, scripted] : system_.answers) {
    if (key.first == at.process) offer({at.process}, {scripted.fault_data});
    if (key.first == at.process && system_.fit_of(caught, scripted.answer.type) != Fit::none)
      add_message(at, variable, scripted.answer.data);
  }
}

void Writes::add_correlations(Moment at, const Payload& payload, bool is_from_outside) {
  for (const Correlation& correlation : payload.correlations) {
    for (std::size_t index = 0; index < correlation.properties.size(); ++index) {
      const Selection& property = correlation.properties[index];
      const Selection kept{correlation.set, std::to_string(index)};
      if (correlation.initiate != Correlation::Initiate::no)
        add({.source = property, .read_at = at, .at = at, .target = kept, .is_certain = false});
      if (is_from_outside && correlation.initiate != Correlation::Initiate::yes)
        add({.source = kept, .read_at = at, .at = at, .target = property, .is_certain = false});
    }
  }
}

bool Writes::is_set(Moment use, VariableId variable, const std::string& part) const {
  const auto found = by_part_.find({use.process, variable, part});
  return found != by_part_.end() && use.activity != nothing &&
         std::ranges::any_of(found->second, [&](std::size_t index) {
           return dominates(system_.project.processes[use.process], writes_[index], use);
         });
}

std::size_t Writes::count(std::uint32_t process, VariableId variable, const std::string& part) const {
  const auto found = by_part_.find({process, variable, part});
  return found == by_part_.end() ? 0 : found->second.size();
}

std::vector<std::size_t> Writes::reaching(Moment use, VariableId variable, const std::string& part,
                                          bool with_attributes) const {
  const auto found = by_part_.find({use.process, variable, part});
  if (found == by_part_.end()) return {};
  const Process& process = system_.project.processes[use.process];
  std::vector<std::size_t> all = found->second;
  if (use.activity == nothing || is_in_compensation(process, use.activity)) return all;
  std::optional<Moment> latest;
  for (const std::size_t index : all)
    if (!(with_attributes && writes_[index].may_keep_attributes) && dominates(process, writes_[index], use) &&
        (!latest || is_earlier(*latest, writes_[index].at)))
      latest = writes_[index].at;
  std::erase_if(all, [&](std::size_t index) {
    const Moment at = writes_[index].at;
    const ActivityId common = common_ancestor(process, at.activity, use.activity);
    if ((process.activities[common].is_concurrent && common != at.activity) ||
        is_in_compensation(process, at.activity))
      return false;
    if (is_earlier(at, use) && !(latest && is_earlier(at, *latest))) return false;
    // It comes round again, unless each round makes the latest write anew.
    const ActivityId loop = loop_around(process, common);
    return loop == nothing || (latest && process.contains(loop, latest->activity));
  });
  return all;
}

}  // namespace trawl::bpel
