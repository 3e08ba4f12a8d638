#include "jobs/testgen/watched.hpp"

#include <algorithm>

#include "base/components.hpp"

namespace trawl::testgen {
namespace {

/// Where one watcher may stand, sorted. With nowhere, its goal is lost.
using Places = std::vector<std::uint32_t>;
constexpr std::uint32_t met = UINT32_MAX;

bool has_met(const Places& places) { return !places.empty() && places.back() == met; }

/// A state is the watchers' places, and then the model's state.
struct WatchedState {
  std::vector<Places> watchers;
  StateView inner;

  WatchedState(StateView state, std::size_t count) : watchers(count) {
    std::string_view rest = iolts::as_text(state);
    for (Places& places : watchers) {
      places.resize(iolts::take_number(rest));
      // Counted from `met`, which so takes one byte.
      for (std::uint32_t& place : places) place = static_cast<std::uint32_t>(iolts::take_number(rest)) - 1;
    }
    inner = iolts::as_state(rest);
  }
};

std::string watched_state(const std::vector<Places>& watchers, StateView inner) {
  std::string state;
  for (const Places& places : watchers) {
    iolts::append_number(state, places.size());
    for (const std::uint32_t place : places) iolts::append_number(state, std::uint32_t{place + 1});
  }
  return state += iolts::as_text(inner);
}

Places arrive(const Watcher& watcher, std::uint32_t node) {
  if (node == watcher.index) return {met};
  return watcher.purpose->nodes[node].refuses ? Places{} : Places{node};
}

void read_event(const Watcher& watcher, Places& places, const iolts::Symbol& symbol) {
  if (places.empty() || has_met(places)) return;
  const std::string marked = symbol.display();
  for (const auto& [pattern, target] : watcher.purpose->nodes[places.front()].edges)
    if (pattern.match(symbol.label) || pattern.match(marked)) {
      places = arrive(watcher, target);
      return;
    }
}

std::vector<std::uint64_t> letter_of(const logic::Automaton& automaton, logic::Letter atoms) {
  std::vector<std::uint64_t> letter(logic::words_for(automaton.atoms.size()));
  for (std::size_t i = 0; i < automaton.atoms.size(); ++i)
    if (logic::value_of(atoms, automaton.atoms[i])) letter[i / 64] |= std::uint64_t{1} << i % 64;
  return letter;
}

Places after_letter(const logic::Automaton& automaton, const Places& places, logic::Letter letter) {
  Places next;
  for (const std::uint32_t place : places)
    for (const logic::Transition& transition : automaton.states[place])
      if (automaton.conditions.holds(transition.label.guard, letter)) next.push_back(transition.target);
  std::sort(next.begin(), next.end());
  next.erase(std::unique(next.begin(), next.end()), next.end());
  return next;
}

bool accepts_for_ever(const logic::Automaton& automaton, const Places& places, logic::Letter letter) {
  std::vector<Places> targets;
  for (std::uint32_t state = 0; state < automaton.states.size(); ++state)
    targets.push_back(after_letter(automaton, {state}, letter));
  Components components(targets.size());
  bool accepts = false;
  const auto judge = [&](std::span<const Components::Node> members) {
    std::uint64_t marks = 0;
    for (const Components::Node member : members) {
      accepts = accepts || member == automaton.sink;
      for (const logic::Transition& transition : automaton.states[member])
        if (automaton.conditions.holds(transition.label.guard, letter) &&
            components.together(member, transition.target))
          marks |= automaton.marks(transition.label, letter);
    }
    accepts = accepts || marks == automaton.all_marks();
  };
  for (const std::uint32_t place : places)
    components.search(
        place, [&](Components::Node node) { return std::span<const Components::Node>(targets[node]); },
        judge);
  return accepts;
}

class WatchedDescriber : public Describer {
 public:
  WatchedDescriber(std::unique_ptr<Describer> inner, std::size_t watchers)
      : inner_(std::move(inner)), watchers_(watchers) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    return inner_->step(WatchedState(source, watchers_).inner, choice);
  }
  StepStory start(std::uint32_t initial) override { return inner_->start(initial); }
  std::vector<Variable> variables(StateView state) override {
    return inner_->variables(WatchedState(state, watchers_).inner);
  }

 private:
  std::unique_ptr<Describer> inner_;
  std::size_t watchers_;
};

}  // namespace

class WatchedModel::WatchingStepper : public Stepper {
 public:
  explicit WatchingStepper(const WatchedModel& model)
      : model_(model),
        watchers_(model.watchers_),
        inner_(model.inner().stepper()),
        atoms_(logic::words_for(model.atoms_)) {}

  void initial_states(Successors& out) override {
    edges_.clear();
    inner_->initial_states(edges_);
    std::vector<Places> start;
    for (const Watcher& watcher : watchers_)
      start.push_back(watcher.kind == Watcher::Kind::purpose ? arrive(watcher, watcher.purpose->initial)
                                                             : Places{0});
    follow_edges(start, out);
  }

  Expansion expand(StateView state, Successors& out) override {
    WatchedState now(state, watchers_.size());
    read_state(now);
    if (model_.mode_ == Mode::to_first_goal) {
      if (now.watchers.front().empty()) return Expansion::dead_end;
      if (has_met(now.watchers.front())) {
        out.add({}).flags = edge_flag::violation;
        return Expansion::complete;
      }
    }
    edges_.clear();
    const Expansion expansion = inner_->expand(now.inner, edges_);
    follow_edges(now.watchers, out);
    return expansion;
  }

  std::vector<Goal> goals_at_end(StateView state) {
    WatchedState end(state, watchers_.size());
    read_state(end);
    std::vector<Goal> goals;
    for (std::size_t i = 0; i < watchers_.size(); ++i) {
      const logic::Automaton* const formula = watchers_[i].formula.get();
      if (has_met(end.watchers[i]) ||
          (formula != nullptr && accepts_for_ever(*formula, end.watchers[i], letter_of(*formula, atoms_))))
        goals.push_back(i);
    }
    return goals;
  }

 private:
  /// A condition with a run-time error, such as an index out of range, does not hold.
  void read_state(WatchedState& state) {
    if (model_.atoms_ != 0 && !inner_->evaluate(state.inner, atoms_)) std::ranges::fill(atoms_, 0);
    for (std::size_t i = 0; i < watchers_.size(); ++i) {
      const Watcher& watcher = watchers_[i];
      Places& places = state.watchers[i];
      if (watcher.kind == Watcher::Kind::condition && logic::value_of(atoms_, watcher.index)) places = {met};
      if (watcher.kind != Watcher::Kind::formula || has_met(places)) continue;
      const logic::Automaton& formula = *watcher.formula;
      const auto at_sink = [&] { return formula.sink && std::ranges::binary_search(places, *formula.sink); };
      if (!at_sink()) places = after_letter(formula, places, letter_of(formula, atoms_));
      if (at_sink()) places = {met};
    }
  }

  void follow_edges(const std::vector<Places>& before, Successors& out) const {
    for (const Edge& edge : edges_.edges()) {
      const std::vector<Event> events = edges_.events(edge);
      std::vector<Places> after = before;
      for (std::size_t i = 0; i < watchers_.size(); ++i) {
        if (watchers_[i].kind == Watcher::Kind::assertion && (edge.flags & edge_flag::assertion) != 0)
          after[i] = {met};
        if (watchers_[i].kind != Watcher::Kind::purpose) continue;
        for (const Event& event : events)
          read_event(watchers_[i], after[i], iolts::Symbol::decode(event.label));
      }
      copy_edge(edge, iolts::as_state(watched_state(after, edges_.target(edge))), out);
      for (const Event& event : events) out.add_event(event);
    }
  }

  const WatchedModel& model_;
  const std::vector<Watcher>& watchers_;
  std::unique_ptr<Stepper> inner_;
  std::vector<std::uint64_t> atoms_;
  Successors edges_;
};

std::unique_ptr<Stepper> WatchedModel::stepper() const { return std::make_unique<WatchingStepper>(*this); }

std::unique_ptr<Describer> WatchedModel::describer() const {
  return std::make_unique<WatchedDescriber>(inner().describer(), watchers_.size());
}

RunFilter WatchedModel::filter() const {
  const auto judge = std::make_shared<WatchingStepper>(*this);
  return {[judge](StateView state) { return judge->goals_at_end(state); },
          [count = watchers_.size()](StateView state) {
            return std::ranges::all_of(WatchedState(state, count).watchers, &Places::empty);
          }};
}

}  // namespace trawl::testgen
