#include "lang/bpel/run/model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {
namespace {

using Status = Instance::Status;
constexpr std::size_t most_ways_of_a_step = 100'000;

bool takes_step(const Running& state) {
  using enum Running::Phase;
  return state.phase == ready || state.phase == awaiting || state.phase == answered ||
         state.phase == entering || state.phase == leaving;
}

struct Transition {
  std::uint32_t slot = 0;
  ActivityId activity = 0;
  Configuration target;
  Effects effects;
  std::uint16_t flags = 0;
};

class ProcessModel : public Model {
 public:
  ProcessModel(std::shared_ptr<const System> system, Request request, OutcomeWatcher on_end)
      : system(std::move(system)), request(std::move(request)), on_end(std::move(on_end)) {
    std::uint32_t actors = 0;
    for (const Process& process : this->system->project.processes) {
      first_statements.push_back(covered.size());
      for (std::uint32_t copy = 0; copy < this->system->bound; ++copy)
        first_actors.push_back(std::exchange(actors, actors + process.branches));
      for (const Activity& activity : process.activities) {
        using enum Activity::Kind;
        const bool is_step = !activity.element.empty() &&
                             &activity == &process.activities[activity.original] &&
                             activity.kind != sequence && activity.kind != flow && activity.kind != pick &&
                             activity.kind != scope;
        covered.push_back({process.name, activity.place, activity.title(),
                           is_step ? CoveredStatement::Kind::ordinary : CoveredStatement::Kind::trivial});
      }
    }
    note_optional_actors();
    first_remark = covered.size();
    for (const std::string& text : this->system->domains->remarks())
      covered.push_back({.text = text, .kind = CoveredStatement::Kind::remark});
    covered.push_back(
        {.text = "an event handler or a parallel forEach could have more runs at once than there is room "
                 "for; --copies sets that",
         .kind = CoveredStatement::Kind::remark});
    covered.push_back({.text = "a full queue blocked a sender; --queue makes more room",
                       .kind = CoveredStatement::Kind::remark});
  }

  std::unique_ptr<Stepper> stepper() const override;
  std::unique_ptr<Describer> describer() const override;
  std::vector<CoveredStatement> statements() const override { return covered; }
  std::vector<std::string> notes() const override {
    const std::optional<std::uint32_t> lanes = system->lanes.chosen;
    return {fmt::format("within --bound {}{} and --queue {}", system->bound,
                        lanes ? fmt::format(", --copies {}", *lanes) : "", system->capacity)};
  }

  /// Fairness must not force the environment to send an event, so those who wait for one count as always
  /// moving.
  void note_optional_actors() {
    for (std::uint32_t slot = 0; slot < first_actors.size() && !system->is_scripted(); ++slot)
      for (const Activity& activity : system->process_in(slot).activities)
        if (activity.first_lane != nothing && activity.takes_request() &&
            system->ports[system->port_of.at({slot / system->bound, activity.first_lane})].is_open)
          optional_actors |= actor_bit(first_actors[slot] + activity.branch);
  }

  std::shared_ptr<const System> system;
  Request request;
  OutcomeWatcher on_end;
  std::vector<CoveredStatement> covered;
  std::vector<std::size_t> first_statements;  ///< by process
  std::vector<std::uint32_t> first_actors;    ///< by slot
  std::size_t first_remark = 0;
  std::uint64_t optional_actors = 0;
};

class ProcessStepper : public Stepper, public Describer {
 public:
  explicit ProcessStepper(const ProcessModel& model)
      : model_(model), system_(*model.system), coverage_(model.covered.size()) {}

  void initial_states(Successors& out) override {
    for_each_start([&](Transition& start) { add_edge(start, out); });
  }

  Expansion expand(StateView state, Successors& out) override {
    const Configuration source = unpacked(state);
    if (for_each_step(source, [&](Transition& step) { cover(step, add_edge(step, out), out); }))
      return Expansion::complete;
    if (model_.on_end) model_.on_end(replies_in(state, system_.requests));
    return is_anyone_running(source) ? Expansion::deadlock : Expansion::proper_end;
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    const Configuration now = unpacked(state);
    std::ranges::fill(values, 0);
    for (std::size_t bit = 0; bit < model_.request.atoms.size(); ++bit)
      if (system_.properties.holds(model_.request.atoms[bit],
                                   [&](std::uint32_t test) { return passes(test, now); }))
        values[bit / 64] |= std::uint64_t{1} << bit % 64;
    return true;
  }

  std::span<std::uint8_t> coverage() override { return coverage_; }

  StepStory step(StateView source, std::uint32_t choice) override {
    StepStory story;
    for_each_step(unpacked(source), [&](Transition& step) {
      if (choice-- == 0) story = story_of(step);
    });
    return story;
  }

  StepStory start(std::uint32_t initial) override {
    StepStory story;
    for_each_start([&](Transition& start) {
      if (initial-- == 0 && start.flags != 0) story = story_of(start);
    });
    return story;
  }

  std::vector<trawl::Variable> variables(StateView state) override {
    const Configuration now = unpacked(state);
    std::vector<trawl::Variable> all;
    for (std::uint32_t slot = 0; slot < now.instances.size(); ++slot) {
      for (const auto& [id, value] : now.instances[slot].values) {
        const Variable& variable = system_.process_in(slot).variables[id];
        for (const auto& [part, text] : value)
          all.push_back(
              {fmt::format("{}.{}{}{}", system_.name_of(slot), variable.name, part.empty() ? "" : ".", part),
               variable.properties.empty() ? shown(text) : text});
      }
    }
    for (std::uint32_t index = 0; index < system_.ports.size(); ++index) {
      const Port& port = system_.ports[index];
      const auto waiting =
          static_cast<std::uint32_t>(now.queues.contains(index) ? now.queues.at(index).size() : 0);
      if (!port.is_open || system_.origin.queues.contains(index))
        all.push_back({fmt::format("{}?{}", system_.project.processes[port.process].name, port.operation),
                       fmt::format("{} waiting", waiting), false, waiting});
    }
    return all;
  }

  std::vector<Position> positions(StateView state) override {
    const Configuration now = unpacked(state);
    std::vector<Position> all;
    for (std::uint32_t slot = 0; slot < now.instances.size(); ++slot)
      for (const auto& [id, running] : now.instances[slot].active)
        if (takes_step(running) || running.phase == Running::Phase::joining)
          all.push_back({statement(slot, id)});
    return all;
  }

 private:
  using Visitor = std::function<void(Transition&)>;

  static bool is_anyone_running(const Configuration& now) {
    return std::ranges::count(now.instances, Status::running, &Instance::status) != 0;
  }

  /// Runs `act` once for each combination of its choices. Returns whether any was possible.
  bool for_each_way(const Transition& blank, const Configuration& source,
                    const std::function<bool(Transition&, Choices&)>& act, const Visitor& visit) {
    Choices choices;
    bool is_possible = false, is_sample = false;
    for (std::size_t ways = 1;; ++ways) {
      Transition step{blank.slot, blank.activity, source};
      bool moves = true;
      try {
        if (ways > most_ways_of_a_step) throw Outgrown();
        moves = act(step, choices);
        if (step.effects.uncaught) step.flags = edge_flag::assertion;
      } catch (const Outgrown&) {
        step.flags = edge_flag::gave_up;
      } catch (const xml::Unsupported& error) {
        step.flags = edge_flag::error;
        step.effects.uncaught = {statement(step.slot, step.activity).place, error.what()};
      }
      if (step.effects.met_full_queue) coverage_.back() = 1;
      if (moves) visit(step);
      is_possible = is_possible || moves;
      if (step.effects.is_left_out && !step.effects.met_full_queue) coverage_[coverage_.size() - 2] = 1;
      is_sample = is_sample || (moves && step.effects.is_sample) || step.effects.is_left_out;
      if (ways > most_ways_of_a_step || !choices.advance()) break;
    }
    // An edge that gives up stands for the ways that were not tried.
    if (is_sample && !untried_)
      untried_ = {.slot = blank.slot, .activity = blank.activity, .flags = edge_flag::gave_up};
    return is_possible || is_sample;
  }

  void for_each_start(const Visitor& visit) {
    const auto begin_all = [this](Transition& start, Choices& choices) {
      for (std::uint32_t slot = 0; slot < start.target.instances.size(); ++slot)
        if (system_.starters[slot / system_.bound].empty())
          Execution(system_, start.target, slot, choices, start.effects).begin();
      return true;
    };
    for_each_way({}, system_.origin, begin_all, visit);
    visit_untried(visit);
  }

  void visit_untried(const Visitor& visit) {
    if (std::optional<Transition> rest = std::exchange(untried_, {})) visit(*rest);
  }

  bool try_step(const Configuration& source, std::uint32_t slot, ActivityId id, const Visitor& visit) {
    const auto act = [&](Transition& step, Choices& choices) {
      Execution execution(system_, step.target, slot, choices, step.effects);
      if (source.instances[slot].status != Status::running) execution.begin();
      if (!execution.step(id)) return false;
      remember(step);
      return true;
    };
    return for_each_way({slot, id}, source, act, visit);
  }

  bool for_each_step(const Configuration& source, const Visitor& visit) {
    bool any = false;
    std::multimap<std::int64_t, std::pair<std::uint32_t, ActivityId>> timers;
    for (std::uint32_t process = 0; process < system_.starters.size(); ++process) {
      std::uint32_t free = nothing;
      for (std::uint32_t slot = process * system_.bound; slot < (process + 1) * system_.bound; ++slot) {
        const Instance& instance = source.instances[slot];
        if (instance.status != Status::running &&
            (free == nothing || instance.status < source.instances[free].status))
          free = slot;
        for (const auto& [id, running] : instance.active) {
          if (!takes_step(running)) continue;
          if (system_.is_scripted() && running.phase == Running::Phase::ready &&
              system_.process_in(slot).activities[id].is_timer())
            timers.emplace(running.next, std::pair(slot, id));
          else
            any = try_step(source, slot, id, visit) || any;
        }
      }
      if (free == nothing) continue;
      for (const ActivityId id : system_.starters[process]) any = try_step(source, free, id, visit) || any;
    }
    for (const auto& [left, timer] : timers)
      if (!any && left == timers.begin()->first) try_step(source, timer.first, timer.second, visit);
    visit_untried(visit);
    return any || !timers.empty();
  }

  const Activity& activity_of(const Transition& step) const {
    return system_.process_in(step.slot).activities[step.activity];
  }

  void remember(Transition& step) const {
    using enum Test::Kind;
    for (std::uint32_t index = 0; index < system_.tests.size(); ++index) {
      const Test& test = system_.tests[index];
      if (test.kind < sent || test.kind > receives) continue;
      if (test.kind >= sends) step.target.facts.erase(index);
      if (step.effects.transfer && activity_of(step).operation == test.name &&
          step.effects.transfer->is_sent == (test.kind == sent || test.kind == sends))
        step.target.facts[index] = true;
    }
  }

  static bool passes_in(const Test& test, const Process& process, const Instance& instance) {
    if (test.kind == Test::Kind::done) return instance.status == Status::ended;
    if (test.kind == Test::Kind::at)
      return std::ranges::any_of(instance.active, [&](const auto& one) {
        return one.second.phase != Running::Phase::joining && process.activities[one.first].name == test.name;
      });
    return std::ranges::any_of(test.comparisons, [&](const Expression& comparison) {
      const Selection& read = comparison.reads[0];
      const auto value = instance.values.find(read.variable);
      if (value == instance.values.end() || !value->second.contains(read.part)) return false;
      const xml::Document part("", value->second.at(read.part));
      return xml::evaluate(comparison.text, nullptr, {}, [&](std::string_view) { return part.root().node(); })
          .truth;
    });
  }

  bool passes(std::uint32_t index, const Configuration& now) {
    const Test& test = system_.tests[index];
    if (test.kind == Test::Kind::unread)
      return !now.queues.empty() && !is_anyone_running(now) && !for_each_step(now, [](Transition&) {});
    if (test.kind >= Test::Kind::sent && test.kind <= Test::Kind::receives) return now.facts.contains(index);
    return std::ranges::any_of(
        std::span(now.instances).subspan(std::size_t{test.process} * system_.bound, system_.bound),
        [&](const Instance& instance) {
          return passes_in(test, system_.project.processes[test.process], instance);
        });
  }

  Edge& add_edge(Transition& step, Successors& out) {
    Edge& edge = out.add((step.flags & edge_flag::no_target) != 0 ? State() : packed(step.target));
    edge.flags = step.flags;
    for (const std::uint32_t remark : step.effects.remarks) coverage_[model_.first_remark + remark] = 1;
    return edge;
  }

  void cover(const Transition& step, Edge& edge, Successors& out) {
    const Activity& activity = activity_of(step);
    const std::uint32_t actor = model_.first_actors[step.slot] + activity.branch;
    edge.initiator = static_cast<std::uint16_t>(actor);
    edge.actors = actor_bit(actor) | model_.optional_actors;
    if (step.effects.runs_activity)
      coverage_[model_.first_statements[step.slot / system_.bound] + activity.original] = 1;
    if (step.effects.transfer && edge.has_target())
      out.add_event(
          {system_.name_of(step.slot) + (step.effects.transfer->is_sent ? '!' : '?') + activity.operation,
           step.slot});
  }

  Statement statement(std::uint32_t slot, ActivityId id) const {
    const Process& process = system_.process_in(slot);
    const Activity& activity = process.activities[id];
    return {process.name, model_.first_actors[slot] + activity.branch, activity.place, activity.title()};
  }

  StepStory story_of(const Transition& step) const {
    StepStory story{.parts = {statement(step.slot, step.activity)}};
    story.implied = story.parts;
    if (!step.effects.detail.empty()) story.parts[0].text += ": " + step.effects.detail;
    if (const std::optional<Effects::Transfer>& transfer = step.effects.transfer) {
      Message& message = story.messages.emplace_back(
          Message{story.parts[0].pid, transfer->is_sent, activity_of(step).operation});
      for (const auto& [name, part] : transfer->message) message.fields.push_back(shown(part));
    }
    if (const std::optional<Diagnostic>& fault = step.effects.uncaught)
      (step.flags == edge_flag::error ? story.error : story.assertion) =
          fmt::format("{} at {}:{}", fault->message, fault->place.file, fault->place.line);
    return story;
  }

  const ProcessModel& model_;
  const System& system_;
  std::vector<std::uint8_t> coverage_;
  std::optional<Transition> untried_;
};

std::unique_ptr<Stepper> ProcessModel::stepper() const { return std::make_unique<ProcessStepper>(*this); }
std::unique_ptr<Describer> ProcessModel::describer() const { return std::make_unique<ProcessStepper>(*this); }

}  // namespace

std::unique_ptr<Model> make_model(std::shared_ptr<const System> system, Request request,
                                  OutcomeWatcher on_end) {
  return std::make_unique<ProcessModel>(std::move(system), std::move(request), std::move(on_end));
}

}  // namespace trawl::bpel
