#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lang/promela/reduction_check.hpp"
#include "lang/promela/run/stepper.hpp"

namespace trawl::promela::testing {

struct Transition {
  /// Its statements, messages and outcome. In two states, transitions with one name are the same transition.
  std::string name;
  std::string name_without_pids;
  std::uint32_t pid = 0;
  std::uint64_t actors = 0;
  std::uint16_t flags = 0;
  bool has_events = false;
  bool is_removal = false;
  bool stays_inside = false;
  Id target = none;
};

/// The graph without partial-order reduction, built as far as it is asked for.
class PlainSpace {
 public:
  /// `analysed` has the same layout, and says which finished processes are taken not to matter.
  PlainSpace(const System& system, const System& analysed);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] StateView state(Id id) const { return *nodes_[id].state; }
  [[nodiscard]] bool is_inside(Id id) const;
  [[nodiscard]] std::uint32_t processes(Id id);
  /// The state without the finished processes that do not matter, and with its channels numbered afresh.
  [[nodiscard]] State without_remains(Id id);
  /// Empty if one has a run-time error.
  [[nodiscard]] std::vector<std::uint64_t> atoms(Id id);

  const std::deque<Transition>& from(Id id);
  /// Those that a process begins without `timeout`.
  [[nodiscard]] std::vector<const Transition*> of_process(Id id, std::uint32_t pid);
  /// Null if the state has no transition of that name.
  [[nodiscard]] const Transition* find(Id id, const Transition& like);
  /// The processes but `pid` that fairness owes a turn.
  [[nodiscard]] std::set<std::uint32_t> others_able(Id id, std::uint32_t pid);

  [[noreturn]] void fail(Id id, std::string_view what, const Transition& first,
                         const Transition* second = nullptr) const;

 private:
  struct Node {
    const State* state = nullptr;
    Id parent = none;
    const Transition* arrival = nullptr;
    bool is_expanded = false;
    std::deque<Transition> transitions;
  };

  Id id_of(StateView state, Id parent, const Transition* arrival);
  [[nodiscard]] Transition named(const Run& run, std::span<const Happening> happenings,
                                 std::uint32_t processes) const;

  const System& system_;
  const System& analysed_;
  SystemStepper stepper_;
  Machine machine_;
  std::vector<bool> keeps_pid_;  ///< by proctype: its pids do not depend on removals
  std::map<State, Id> ids_;
  std::deque<Node> nodes_;
};

}  // namespace trawl::promela::testing
