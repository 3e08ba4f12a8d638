#include "jobs/audit/observed.hpp"

#include <algorithm>
#include <cstring>

#include "engine/net/exchange.hpp"
#include "logic/conditions.hpp"
#include "model/wrapper.hpp"

namespace trawl::audit {
namespace {

// A state is the model's, then the memory's texts, the phase, and in four bytes the length of those two.
using TailLength = std::uint32_t;

std::size_t tail_size(StateView state) {
  TailLength length = 0;
  std::memcpy(&length, state.last(sizeof length).data(), sizeof length);
  return length + sizeof length;
}
StateView model_part(StateView state) { return state.first(state.size() - tail_size(state)); }
Phase phase_part(StateView state) { return static_cast<Phase>(state[state.size() - sizeof(TailLength) - 1]); }

void write_tail(const Memory& memory, State& tail) {
  tail.clear();
  engine::Packer packer(tail);
  const auto put_text = [&](const std::string& text) {
    packer.put(static_cast<TailLength>(text.size()));
    for (const char character : text) packer.put(character);
  };
  if (!memory.remark.empty() || !memory.open.empty()) put_text(memory.remark);
  for (const auto& [key, count] : memory.open) {
    put_text(key);
    packer.put(count);
  }
  packer.put(memory.phase);
  packer.put(static_cast<TailLength>(tail.size()));
}

/// How the atoms of a request come from the model's and from the phase.
struct AtomPlan {
  std::vector<AtomId> asked;
  /// For the model: those of `asked` that are its own, in order, and then Watch::condition.
  std::vector<AtomId> passed_on;
};

class ObservingStepper final : public ExtendingStepper {
 public:
  ObservingStepper(std::unique_ptr<Stepper> wrapped, const Watch& watch, const AtomPlan& atoms)
      : ExtendingStepper(std::move(wrapped)),
        watch_(watch),
        atoms_(atoms),
        values_(logic::words_for(atoms.passed_on.size())) {}

  void initial_states(Successors& out) override {
    inner().initial_states(steps_);
    hand_over({}, out);
  }

  Expansion expand(StateView state, Successors& out) override {
    if (phase_part(state) == Phase::settled) return Expansion::dead_end;
    const Expansion expansion = inner().expand(model_part(state), steps_);
    hand_over(state, out);
    return expansion;
  }

  void expand_rest(StateView state, Successors& out) override {
    inner().expand_rest(model_part(state), steps_);
    hand_over(state, out);
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    std::ranges::fill(values_, 0);
    // What is settled no longer depends on the model's atoms, which may well be undefined by then.
    if (!values_needed(state) || inner().evaluate(model_part(state), values_)) {
      std::ranges::fill(values, 0);
      for (std::size_t i = 0, own = 0; i < atoms_.asked.size(); ++i) {
        const AtomId atom = atoms_.asked[i];
        if (atom < atom_of(Phase::idle) ? logic::value_of(values_, own++)
                                        : atom == atom_of(phase_part(state)))
          values[i / 64] |= std::uint64_t{1} << (i % 64);
      }
      return true;
    }
    return false;
  }

  std::span<std::uint8_t> coverage() override { return notes_; }

 private:
  StateView inner_state(StateView state) const override { return model_part(state); }

  [[nodiscard]] bool values_needed(StateView state) const {
    return !atoms_.passed_on.empty() && phase_part(state) != Phase::settled &&
           phase_part(state) != Phase::failed;
  }

  /// A run-time error counts as true, which settles nothing: evaluate() then meets the error too.
  bool condition_holds(StateView state) {
    return !inner().evaluate(state, values_) || logic::value_of(values_, atoms_.passed_on.size() - 1);
  }

  /// `source` is empty at the start.
  void hand_over(StateView source, Successors& out) {
    for (const Edge& step : steps_.edges()) {
      const StateView target = steps_.target(step);
      if (!step.has_target()) {
        copy_edge(step, {}, out);
        continue;
      }
      const bool is_timeout = (step.flags & edge_flag::timeout) != 0;
      if (source.empty() || is_timeout || step.events_size != 0) {
        const std::vector<Event> events = steps_.events(step);
        Memory memory = source.empty() ? Memory() : memory_of(source);
        if (memory.phase != Phase::failed)
          watch_.follow(memory,
                        {source.empty(), is_timeout, events,
                         [&] { return condition_holds(source.empty() ? target : model_part(source)); },
                         [&] { return condition_holds(target); }, notes_});
        write_tail(memory, next_);
      } else {
        next_.assign(source.end() - static_cast<std::ptrdiff_t>(tail_size(source)), source.end());
      }
      next_.insert(next_.begin(), target.begin(), target.end());
      copy_edge(step, next_, out);
    }
    steps_.clear();
  }

  const Watch& watch_;
  const AtomPlan& atoms_;
  Successors steps_;
  State next_;
  std::vector<std::uint64_t> values_;
  std::array<std::uint8_t, note_count> notes_{};
};

class ObservingDescriber final : public Describer {
 public:
  ObservingDescriber(std::unique_ptr<Describer> wrapped, const Watch& watch)
      : inner_(std::move(wrapped)), watch_(watch) {}

  StepStory start(std::uint32_t initial) override { return inner_->start(initial); }
  StepStory step(StateView source, std::uint32_t choice) override {
    return inner_->step(model_part(source), choice);
  }
  std::vector<Position> positions(StateView state) override { return inner_->positions(model_part(state)); }
  std::vector<Variable> variables(StateView state) override {
    std::vector<Variable> list = inner_->variables(model_part(state));
    if (watch_.show) list.insert(list.begin(), watch_.show(memory_of(state)));
    return list;
  }
  bool equivalent(StateView a, StateView b) override {
    return std::ranges::equal(a.last(tail_size(a)), b.last(tail_size(b))) &&
           inner_->equivalent(model_part(a), model_part(b));
  }

 private:
  std::unique_ptr<Describer> inner_;
  const Watch& watch_;
};

class ObservedModel final : public WrappingModel {
 public:
  ObservedModel(std::unique_ptr<Model> model, Watch watch, AtomPlan atoms)
      : WrappingModel(std::move(model)), watch_(std::move(watch)), atoms_(std::move(atoms)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<ObservingStepper>(inner().stepper(), watch_, atoms_);
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<ObservingDescriber>(inner().describer(), watch_);
  }
  std::vector<CoveredStatement> statements() const override {
    return std::vector<CoveredStatement>(note_count);
  }

 private:
  Watch watch_;
  AtomPlan atoms_;
};

}  // namespace

Memory memory_of(StateView state) {
  Memory memory{.phase = phase_part(state)};
  const std::size_t size = tail_size(state);
  engine::Unpacker unpacker(state.last(size).first(size - sizeof(TailLength) - 1));
  const auto get_text = [&] {
    std::string text(unpacker.get<TailLength>(), '\0');
    for (char& character : text) character = unpacker.get<char>();
    return text;
  };
  if (!unpacker.done()) memory.remark = get_text();
  while (!unpacker.done()) {
    std::string key = get_text();
    memory.open.emplace(std::move(key), unpacker.get<std::uint32_t>());
  }
  return memory;
}

Recipe observed(Recipe model, Watch watch) {
  return Recipe([model = std::move(model), watch = std::move(watch)](Request request) {
    AtomPlan atoms{.asked = request.atoms};
    std::erase_if(request.atoms, [](AtomId atom) { return atom >= atom_of(Phase::idle); });
    if (watch.condition) request.atoms.push_back(*watch.condition);
    atoms.passed_on = request.atoms;
    request.events = watch.events;
    return std::make_unique<ObservedModel>(model.build(request), watch, std::move(atoms));
  });
}

}  // namespace trawl::audit
