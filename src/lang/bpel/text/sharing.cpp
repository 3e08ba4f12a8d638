#include "lang/bpel/text/sharing.hpp"

#include <algorithm>
#include <set>

namespace trawl::bpel {
namespace {

/// The variables that an activity uses, and that are declared outside of it.
class Footprint {
 public:
  Footprint(const Process& process, ActivityId id) : outer_(process.activities[id]) {
    for (ActivityId inner = id; inner < outer_.end; ++inner) add(process, process.activities[inner]);
  }

  [[nodiscard]] bool disturbs(const Footprint& other) const {
    return std::ranges::any_of(
        written, [&](VariableId id) { return other.read.contains(id) || other.written.contains(id); });
  }

  std::set<VariableId> read;
  std::set<VariableId> written;

 private:
  void note(std::set<VariableId>& set, VariableId id) const {
    if (id != nothing && (id < outer_.first_variable || id >= outer_.end_variable)) set.insert(id);
  }

  void add(const Expression& expression) {
    for (const Selection& selection : expression.reads) {
      note(read, selection.variable);
      add(selection.query);
    }
  }

  void add(const std::vector<Copy>& copies) {
    for (const Copy& copy : copies) {
      note(read, copy.source.variable);
      note(written, copy.target.variable);
      for (const Expression* const expression : {&copy.expression, &copy.source.query, &copy.target.query})
        add(*expression);
    }
  }

  void add(const Process& process, const Activity& activity) {
    for (const LinkId link : activity.outgoing) add(process.links[link].condition);
    for (const Expression& condition : activity.conditions) add(condition);
    for (const Expression* const time :
         {&activity.timer.duration, &activity.timer.deadline, &activity.timer.period})
      add(*time);
    for (const VariableId id : activity.validated) note(read, id);
    add(activity.copies);
    note(read, activity.endpoint);
    note(read, activity.sent.variable);
    note(written, activity.received.variable);
    for (const Payload* const payload : {&activity.sent, &activity.received}) {
      add(payload->copies);
      for (const Correlation& correlation : payload->correlations)
        note(correlation.initiate == Correlation::Initiate::no ? read : written, correlation.set);
    }
  }

  const Activity& outer_;
};

void note_isolation(Process& process) {
  std::vector<std::pair<ActivityId, Footprint>> scopes;
  for (ActivityId id = 0; id < process.activities.size(); ++id)
    if (process.activities[id].is_isolated) scopes.emplace_back(id, Footprint(process, id));
  for (const auto& [id, own] : scopes) {
    for (const auto& [other, its] : scopes)
      if (other != id && (own.disturbs(its) || its.disturbs(own)))
        process.activities[id].rivals.push_back(other);
    for (Link& link : process.links)
      if (process.contains(id, link.source) && !process.contains(id, link.target)) link.isolated_source = id;
  }
}

/// All that a run of the handler can do to others is to fault, to exit, or to set constants in one step.
bool is_self_contained(const Process& process, ActivityId id) {
  const Activity& handler = process.activities[id];
  std::size_t writers = 0;
  for (ActivityId inner = id; inner < handler.end; ++inner) {
    const Activity& one = process.activities[inner];
    const auto is_own = [&](VariableId variable) {
      return variable == nothing || (variable >= handler.first_variable && variable < handler.end_variable);
    };
    const auto is_constant = [&](const Copy& copy) {
      return is_own(copy.target.variable) ||
             (copy.source.variable == nothing && copy.expression.reads.empty() &&
              !copy.expression.is_opaque && copy.target.query.reads.empty());
    };
    const bool takes_outer_request =
        one.takes_request() && (inner != id || (one.is_two_way && one.request_scope < id));
    const bool initiates_outer_set =
        std::ranges::any_of(one.received.correlations, [&](const Correlation& used) {
          return used.initiate != Correlation::Initiate::no && !is_own(used.set);
        });
    if (takes_outer_request || initiates_outer_set || one.is_isolated || one.compensation != nothing ||
        one.termination != nothing || (one.kind == Activity::Kind::reply && one.request_scope < id) ||
        !std::ranges::all_of(one.copies, is_constant) ||
        !std::ranges::all_of(one.received.copies, is_constant) || !is_own(one.received.variable))
      return false;
    writers += std::ranges::all_of(one.copies, [&](const Copy& copy) { return is_own(copy.target.variable); })
                   ? 0
                   : 1;
  }
  return writers < 2;
}

/// If the handlers of a scope are self-contained and read nothing that one of them writes, each run of one
/// can be moved to a single moment. So whatever many runs at once can bring about, a few can too.
void note_handlers(Process& process, const Activity& scope) {
  std::set<VariableId> read, written;
  for (const ActivityId handler : scope.events) {
    if (!is_self_contained(process, handler)) return;
    const Footprint footprint(process, handler);
    read.insert(footprint.read.begin(), footprint.read.end());
    written.insert(footprint.written.begin(), footprint.written.end());
  }
  if (std::ranges::any_of(written, [&read](VariableId id) { return read.contains(id); })) return;
  for (const ActivityId handler : scope.events) process.activities[handler].needs_few_lanes = true;
}

/// Expressions that are evaluated on the way into or out of an activity are part of the step that leads
/// there, unless another branch could change their values meanwhile (WS-BPEL 2.0, 11.6.2).
class Races {
 public:
  explicit Races(const Process& process) : process_(process), writers_(process.variables.size()) {
    for (ActivityId id = 0; id < process.activities.size(); ++id) {
      const Activity& activity = process.activities[id];
      if (activity.received.variable != nothing) writers_[activity.received.variable].push_back(id);
      for (const std::vector<Copy>* const copies : {&activity.copies, &activity.received.copies})
        for (const Copy& copy : *copies) writers_[copy.target.variable].push_back(id);
    }
  }

  [[nodiscard]] bool on_entry(ActivityId id) const {
    const Activity& activity = process_.activities[id];
    const auto races = [&](const Copy& copy) {
      return affects(id, copy.source) || affects(id, copy.expression);
    };
    return (activity.kind == Activity::Kind::scope && std::ranges::any_of(activity.copies, races)) ||
           affects(id, activity.timer.duration) || affects(id, activity.timer.deadline) ||
           affects(id, activity.timer.period);
  }

  [[nodiscard]] bool on_exit(ActivityId id) const {
    return std::ranges::any_of(process_.activities[id].outgoing,
                               [&](LinkId link) { return affects(id, process_.links[link].condition); });
  }

 private:
  bool affects(ActivityId id, const Expression& expression) const {
    return std::ranges::any_of(expression.reads, [&](const Selection& read) { return affects(id, read); });
  }

  bool affects(ActivityId id, const Selection& read) const {
    return read.variable != nothing && (is_written_beside(id, read.variable) || affects(id, read.query));
  }

  bool is_written_beside(ActivityId id, VariableId variable) const {
    const std::vector<ActivityId>& writers = writers_[variable];
    const auto is_written_in = [&writers](ActivityId first, ActivityId end) {
      return std::ranges::lower_bound(writers, first) != std::ranges::lower_bound(writers, end);
    };
    for (; id != 0; id = process_.activities[id].parent) {
      const Activity& own = process_.activities[id];
      const Activity& parent = process_.activities[own.parent];
      if (parent.is_concurrent && (is_written_in(own.parent + 1, id) || is_written_in(own.end, parent.end)))
        return true;
    }
    return false;
  }

  const Process& process_;
  std::vector<std::vector<ActivityId>> writers_;  ///< by variable, in ascending order
};

}  // namespace

void note_sharing(Process& process) {
  const Races races(process);
  for (ActivityId id = 0; id < process.activities.size(); ++id) {
    process.activities[id].races_on_entry = races.on_entry(id);
    process.activities[id].races_on_exit = races.on_exit(id);
  }
  note_isolation(process);
  for (const Activity& activity : process.activities) note_handlers(process, activity);
}

}  // namespace trawl::bpel
