// The product of a model with a monitor (Vardi and Wolper 1986). The instances of the assertion are part of
// each state, and the interpreter that judges logs moves them on by the events of each edge. A failure is
// thus a matter of reachability.

#include "toolkits/msc/chart_observer.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <map>

#include "lang/msc/scenario.hpp"
#include "model/replay.hpp"
#include "model/wrapper.hpp"

namespace trawl::msc {

struct ObservedSpecification::Shared {
  std::shared_ptr<const Specification> system;
  Chart chart;
  Settings settings;
  std::deque<RE2> patterns;
};

namespace {

using Shared = ObservedSpecification::Shared;

/// The observer's part of a state.
struct Conversations {
  struct One {
    Instance instance;
    bool started = false;
  };
  std::map<std::string, One> by_key;
  /// For liveness, the key that is waited for. The open ones take turns.
  std::string awaited;
  std::uint8_t turn = 0;
};

/// What a step does to the observer.
struct Effect {
  std::uint16_t flags = 0;
  std::string message;
  std::string failed_key;
};

/// A state is the length of the model's, that, and the observer's. The model's stays aligned.
constexpr std::size_t header_size = 8;
StateView system_part(StateView state) {
  std::uint64_t size = 0;
  std::memcpy(&size, state.data(), sizeof size);
  return state.subspan(header_size, size);
}
StateView observer_part(StateView state) { return state.subspan(header_size + system_part(state).size()); }

class Observer {
 public:
  explicit Observer(const Shared& shared)
      : interpreter(shared.chart), shared_(shared), chart_(shared.chart) {}

  Effect start(Conversations& all) {
    Effect effect;
    if (std::ranges::count(chart_.bindings, none, &ChartBinding::key) != std::ssize(chart_.bindings))
      return effect;
    interpreter.start(all.by_key[""].instance, 0);
    review(all, all.by_key.begin(), effect);
    return effect;
  }

  Effect follow(Conversations& all, std::span<const Event> events) {
    Effect effect;
    for (std::size_t i = 0; i < events.size() && effect.flags == 0; ++i) take(all, events[i].label, effect);
    if (shared_.settings.for_liveness) rotate(all);
    return effect;
  }

  Effect stop(Conversations all) {
    Effect effect;
    for (auto next = all.by_key.begin(); next != all.by_key.end() && effect.flags == 0;
         next = review(all, next, effect)) {
      interpreter.expire_running(next->second.instance, true);
      if (transcripts != nullptr) (*transcripts)[next->first].add("expire");
    }
    return effect;
  }

  void encode(const Conversations& all, State& state) const {
    StateWriter out(state);
    out.number(all.turn);
    out.text(all.awaited);
    for (const auto& [key, one] : all.by_key) {
      out.text(key);
      out.number(one.started ? 1 : 0);
      interpreter.encode(one.instance, out);
    }
  }

  Conversations decode(StateView state) const {
    StateReader in(observer_part(state));
    Conversations all{.turn = in.number<std::uint8_t>()};
    all.awaited = in.text();
    while (!in.rest().empty()) {
      Conversations::One& one = all.by_key[std::string(in.text())];
      one.started = in.number() != 0;
      one.instance = interpreter.decode(in);
    }
    return all;
  }

  Interpreter interpreter;
  /// If set, gets what each instance has seen.
  std::map<std::string, ScenarioText>* transcripts = nullptr;

 private:
  using Entry = std::map<std::string, Conversations::One>::iterator;

  /// Returns the next entry.
  Entry review(Conversations& all, Entry entry, Effect& effect) {
    if (!interpreter.failures.empty() && !shared_.settings.for_liveness && effect.flags == 0)
      effect = {edge_flag::violation,
                fmt::format("{} fails{}: {}", chart_.name,
                            entry->first.empty() ? "" : " for the key " + entry->first,
                            chart_.messages[interpreter.failures.front().message]),
                entry->first};
    interpreter.failures.clear();
    if (interpreter.is_pending(entry->second.instance)) return std::next(entry);
    if (transcripts != nullptr && effect.flags == 0) transcripts->erase(entry->first);
    is_served_ = is_served_ || entry->first == all.awaited;
    return all.by_key.erase(entry);
  }

  void rotate(Conversations& all) {
    const auto is_open = [](const auto& entry) { return entry.second.started; };
    if (!std::exchange(is_served_, false) && all.turn != 0) return;
    auto next = std::find_if(all.by_key.upper_bound(all.awaited), all.by_key.end(), is_open);
    if (next == all.by_key.end()) next = std::ranges::find_if(all.by_key, is_open);
    all.awaited = next == all.by_key.end() ? "" : next->first;
    all.turn = next == all.by_key.end() ? 0 : all.turn == 1 ? 2 : 1;
  }

  void take(Conversations& all, std::string_view label, Effect& effect) {
    for (std::size_t index = 0; index < chart_.bindings.size(); ++index) {
      const ChartBinding& binding = chart_.bindings[index];
      std::vector<re2::StringPiece> pieces(binding.groups + 1);
      if (!shared_.patterns[index].Match({label.data(), label.size()}, 0, label.size(), RE2::UNANCHORED,
                                         pieces.data(), static_cast<int>(pieces.size())))
        continue;
      if (binding.event != none) return send(all, binding, {pieces.begin(), pieces.end()}, effect);
      for (auto next = all.by_key.begin(); next != all.by_key.end() && effect.flags == 0;
           next = review(all, next, effect)) {
        Instance& instance = next->second.instance;
        const Time until = instance.clock + binding.advance;
        while (interpreter.is_pending(instance) && interpreter.expire_one(instance, until)) continue;
        instance.clock = until;
        if (transcripts != nullptr)
          (*transcripts)[next->first].add("advance " + duration_text(binding.advance));
      }
      return;
    }
  }

  void send(Conversations& all, const ChartBinding& binding, const std::vector<re2::StringPiece>& pieces,
            Effect& effect) {
    const std::vector<std::string> groups(pieces.begin(), pieces.end());
    std::vector<Word> captures;
    for (const std::string& group : groups) captures.insert(captures.end(), {0, word_for(group)});
    for (const Index group : binding.numeric_groups) {
      const std::optional<Scaled> number = scale_decimal(groups[group] == "true"    ? "1"
                                                         : groups[group] == "false" ? "0"
                                                                                    : groups[group],
                                                         1);
      if (!number || !number->exact)
        return void(
            effect = {edge_flag::error, fmt::format("${} is '{}', and {}:{} needs a number", group,
                                                    groups[group], binding.place.file, binding.place.line)});
      captures[2 * group] = number->value;
    }
    const auto [entry, is_fresh] = all.by_key.try_emplace(binding.key != none ? groups[binding.key] : "");
    Instance& instance = entry->second.instance;
    if (is_fresh) interpreter.start(instance, 0);
    const std::span<const Word> values = interpreter.evaluate(instance, binding.arguments, captures);
    const std::vector<Word> arguments(values.begin(), values.end());
    const ChartMessage message{binding.event, binding.from, binding.to, arguments};
    const bool fired = interpreter.deliver(instance, message);
    if (is_fresh && !fired && !chart_.events[binding.event].strict) {
      interpreter.failures.clear();
      return void(all.by_key.erase(entry));
    }
    entry->second.started |= fired && shared_.settings.for_liveness;
    if (transcripts != nullptr) (*transcripts)[entry->first].add(message_text(chart_, message));
    review(all, entry, effect);
    if (effect.flags == 0 && all.by_key.size() > shared_.settings.instances)
      effect.flags = edge_flag::gave_up;
  }

  const Shared& shared_;
  const Chart& chart_;
  bool is_served_ = false;
};

class ChartStepper : public ExtendingStepper {
 public:
  ChartStepper(std::unique_ptr<Stepper> system, const Shared& shared, std::vector<AtomId> atoms)
      : ExtendingStepper(std::move(system)),
        observer_(shared),
        rules_(shared.chart.rules.size()),
        atoms_(std::move(atoms)) {}

  void initial_states(Successors& out) override {
    inner().initial_states(steps_);
    Conversations all;
    const Effect effect = observer_.start(all);
    for (const Edge& step : steps_.edges()) add(step, effect, &all, {}, out);
    steps_.clear();
  }

  Expansion expand(StateView state, Successors& out) override {
    const Expansion expansion = inner().expand(system_part(state), steps_);
    hand_over(state, out);
    if (expansion == Expansion::complete || expansion == Expansion::partial ||
        observer_.stop(observer_.decode(state)).flags == 0)
      return expansion;
    out.add({}).flags = edge_flag::violation;
    return Expansion::complete;
  }

  void expand_rest(StateView state, Successors& out) override {
    inner().expand_rest(system_part(state), steps_);
    hand_over(state, out);
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    values[0] = 0;
    for (std::size_t i = 0; i < atoms_.size(); ++i)
      if (StateReader(observer_part(state)).number() == atoms_[i] + 1) values[0] |= std::uint64_t{1} << i;
    return true;
  }

  std::span<std::uint8_t> coverage() override {
    return std::span(observer_.interpreter.exercised).first(rules_);
  }

 private:
  StateView inner_state(StateView state) const override { return system_part(state); }

  void hand_over(StateView source, Successors& out) {
    for (const Edge& step : steps_.edges()) {
      if (step.events_size == 0 || !step.has_target()) {
        add(step, {}, nullptr, observer_part(source), out);
        continue;
      }
      Conversations all = observer_.decode(source);
      add(step, observer_.follow(all, steps_.events(step)), &all, {}, out);
    }
    steps_.clear();
  }

  void add(const Edge& step, const Effect& effect, const Conversations* changed, StateView unchanged,
           Successors& out) {
    if (!step.has_target() || effect.flags != 0) return void(copy_edge(step, {}, out).flags |= effect.flags);
    const std::uint64_t size = step.size;
    next_.clear();
    for (const StateView part :
         {StateView(std::as_bytes(std::span(&size, 1))), steps_.target(step), unchanged})
      next_.insert(next_.end(), part.begin(), part.end());
    if (changed != nullptr) observer_.encode(*changed, next_);
    copy_edge(step, next_, out);
  }

  Observer observer_;
  std::size_t rules_;
  std::vector<AtomId> atoms_;
  Successors steps_;
  State next_;
};

/// The effect of an edge, worked out again. `system` is a Stepper of the model alone.
Effect effect_of(Observer& observer, Stepper& system, StateView source, std::uint32_t choice) {
  Successors steps;
  system.expand(system_part(source), steps);
  Conversations all = observer.decode(source);
  if (steps.size() == 0) return observer.stop(all);
  return steps.edges()[choice].has_target() ? observer.follow(all, steps.events(steps.edges()[choice]))
                                            : Effect();
}

class ChartDescriber : public Describer {
 public:
  ChartDescriber(const Model& system, const Shared& shared)
      : chart_(shared.chart), observer_(shared), stepper_(system.stepper()), inner_(system.describer()) {}

  StepStory start(std::uint32_t initial) override {
    Conversations all;
    return with(inner_->start(initial), observer_.start(all));
  }
  StepStory step(StateView source, std::uint32_t choice) override {
    Successors steps;
    const Expansion expansion = stepper_->expand(system_part(source), steps);
    return with(expansion == Expansion::complete
                    ? inner_->step(system_part(source), choice)
                    : StepStory{{{.place = chart_.place,
                                  .text = "the model has stopped, and the running timers expire"}}},
                effect_of(observer_, *stepper_, source, choice));
  }
  std::vector<Variable> variables(StateView state) override {
    std::vector<Variable> all = inner_->variables(system_part(state));
    for (const auto& [key, one] : observer_.decode(state).by_key) {
      const std::string prefix = chart_.name + (key.empty() ? "." : '[' + key + "].");
      for (std::size_t task = 0; task < chart_.tasks.size(); ++task)
        for (const Index active : chart_.regions[chart_.tasks[task].region].states)
          if (observer_.interpreter.is_active(one.instance, active))
            all.push_back({prefix + chart_.tasks[task].name, chart_.states[active].name});
    }
    return all;
  }
  std::vector<Position> positions(StateView state) override { return inner_->positions(system_part(state)); }
  bool equivalent(StateView a, StateView b) override {
    return std::ranges::equal(observer_part(a), observer_part(b)) &&
           inner_->equivalent(system_part(a), system_part(b));
  }

 private:
  static StepStory with(StepStory story, const Effect& effect) {
    if (effect.flags != 0)
      (effect.flags == edge_flag::violation ? story.violation : story.error) = effect.message;
    return story;
  }

  const Chart& chart_;
  Observer observer_;
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<Describer> inner_;
};

class ChartModel : public WrappingModel {
 public:
  ChartModel(std::shared_ptr<const Shared> shared, std::unique_ptr<Model> system, std::vector<AtomId> atoms)
      : WrappingModel(std::move(system)), shared_(std::move(shared)), atoms_(std::move(atoms)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<ChartStepper>(inner().stepper(), *shared_, atoms_);
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<ChartDescriber>(inner(), *shared_);
  }

  std::vector<CoveredStatement> statements() const override {
    std::vector<CoveredStatement> rules;
    for (const Rule& rule : shared_->chart.rules)
      rules.push_back({shared_->chart.name, rule.place, rule.text});
    return rules;
  }

  /// The step on which timers expire is not the system's. The caller takes it again.
  std::optional<Path> confirm(const Path& path) const override {
    Walker walker(inner());
    walker.take(path.initial);
    Path own = path;
    for (std::size_t i = 0; i < own.choices.size(); ++i)
      walker.edges().empty() ? own.choices.resize(i) : void(walker.take(own.choices[i]));
    return inner().confirm(own);
  }

  [[nodiscard]] const Model& system() const { return inner(); }

 private:
  std::shared_ptr<const Shared> shared_;
  std::vector<AtomId> atoms_;
};

}  // namespace

ObservedSpecification::ObservedSpecification(std::shared_ptr<const Specification> system, Chart chart,
                                             Settings settings) {
  const auto shared =
      std::make_shared<Shared>(Shared{std::move(system), std::move(chart), std::move(settings)});
  for (const ChartBinding& binding : shared->chart.bindings) {
    const RE2& pattern = shared->patterns.emplace_back(binding.pattern, RE2::Quiet);
    if (!pattern.ok())
      throw InputError(Diagnostic{binding.place, "this is no regular expression: " + pattern.error()});
    if (static_cast<int>(binding.groups) > pattern.NumberOfCapturingGroups())
      throw InputError(
          Diagnostic{binding.place, fmt::format("this pattern has no group ${}", binding.groups)});
  }
  shared_ = shared;
}

std::unique_ptr<Model> ObservedSpecification::build(const Request& request) const {
  Request own = request;
  own.events = shared_->settings.events;
  own.atoms.clear();
  own.coverage = false;
  // Events name their processes.
  own.symmetry = false;
  return std::make_unique<ChartModel>(shared_, shared_->system->build(own), request.atoms);
}

std::string ObservedSpecification::scenario(const Model& model, const Path& path) const {
  std::map<std::string, ScenarioText> transcripts;
  Observer observer(*shared_);
  observer.transcripts = &transcripts;
  const std::unique_ptr<Stepper> system = dynamic_cast<const ChartModel&>(model).system().stepper();
  Walker walker(model);
  walker.take(path.initial);
  Effect last;
  for (const std::uint32_t choice : path.choices) {
    last = effect_of(observer, *system, walker.state(), choice);
    walker.take(choice);
  }
  return ScenarioText::heading(shared_->chart) + transcripts[last.failed_key].finish("counterexample");
}

}  // namespace trawl::msc
