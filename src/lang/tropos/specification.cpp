#include "lang/tropos/specification.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"
#include "base/varint.hpp"
#include "lang/tropos/text/parse.hpp"
#include "lang/tropos/text/resolve.hpp"

namespace trawl::tropos {
namespace {

/// A state is how many of the scenario's states have come.
class ScenarioModel : public Model {
 public:
  ScenarioModel(std::shared_ptr<const Problem> problem, Scenario scenario)
      : problem_(std::move(problem)), scenario_(std::move(scenario)) {}
  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Player>(*problem_, scenario_); }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<Player>(*problem_, scenario_);
  }

 private:
  class Player : public Stepper, public Describer {
   public:
    Player(const Problem& problem, const Scenario& scenario) : problem_(problem), scenario_(scenario) {}

    void initial_states(Successors& out) override { add(0, out); }
    Expansion expand(StateView state, Successors& out) override {
      if (StateReader(state).number() == scenario_.states.size() &&
          scenario_.loop + 1 == scenario_.states.size())
        return Expansion::proper_end;
      add(after(state), out);
      return Expansion::complete;
    }

    StepStory step(StateView source, std::uint32_t /*choice*/) override {
      const std::size_t from = StateReader(source).number(), to = after(source);
      StepStory story;
      for (const auto& [bit, statement] : problem_.moves)
        if (is_set(bit, to)) story.parts.push_back(statement);
      const World& world = problem_.world;
      for (ClassId id = 0; id < world.instances.size(); ++id)
        for (std::size_t slot = 0; slot < world.instances[id].size(); ++slot)
          for (const auto& [bit, verb] : {std::pair(world.instances[id][slot].exists, "created"),
                                          std::pair(world.instances[id][slot].fulfilled, "fulfilled")})
            if (is_set(bit, to) && !is_set(bit, from))
              story.parts.push_back({.place = problem_.class_places[id],
                                     .text = fmt::format("{} is {}", world.instance_name(id, slot), verb)});
      if (story.parts.empty()) story.parts.push_back({.text = "time passes"});
      return story;
    }

    std::vector<Variable> variables(StateView state) override {
      std::vector<Variable> all;
      for (const Shown& shown : problem_.shown)
        for (const auto& [text, bit] : shown.values)
          if (is_set(bit, StateReader(state).number()))
            all.push_back({shown.name, text, text.find_first_not_of("-0123456789") == text.npos});
      return all;
    }

   private:
    static void add(std::size_t count, Successors& out) {
      State state;
      StateWriter(state).number(count);
      out.add(state);
    }
    std::size_t after(StateView state) const {
      const std::size_t count = StateReader(state).number();
      return (count == scenario_.states.size() ? scenario_.loop : count) + 1;
    }
    bool is_set(Node bit, std::size_t count) const {
      return count > 0 && bit != Terms::no && scenario_.states[count - 1][problem_.world.terms[bit].a];
    }

    const Problem& problem_;
    const Scenario& scenario_;
  };

  std::shared_ptr<const Problem> problem_;
  Scenario scenario_;
};

}  // namespace

std::vector<Setting> settings() {
  return {{"--bound", "[CLASS=]N",
           "Requirements and BPEL: the most instances of a class, or of each class or process"},
          {"--method", "NAME", "Requirements: only snapshot, unroll or explicit"},
          {"--unroll", "N", "Requirements: unroll to N states at most"},
          {"--task", "CLASS", "Requirements: the task that a process implements"}};
}

RequirementsSpecification::RequirementsSpecification(const Sources& read, const Process* process)
    : model(parse_requirements(sources, sources.add(read.files.front().name, read.files.front().text))),
      bounds(model.classes.size(), 1) {
  // A named class has its own bound, whichever comes first.
  for (const bool all : {true, false})
    for (const Bound& bound : model.bounds)
      if ((bound.name.text == "*") == all) set_bound(bound.name.text, bound.instances);
  for (const bool all : {true, false})
    for (const OutsideText& setting : read.options.outside)
      if ((setting.text.starts_with('*') || setting.text.find('=') == setting.text.npos) == all)
        apply(setting);
  if (process == nullptr && !task_.empty()) throw InputError("--task goes with a process");
  problem.emplace(model, sources, bounds, process,
                  process != nullptr ? task_named(task_.empty() ? process->task : task_) : 0);
}

void RequirementsSpecification::set_bound(std::string_view name, std::uint32_t bound) {
  const std::optional<ClassId> id = model.find(name);
  if (!id && name != "*")
    throw InputError(fmt::format("there is no class '{}'", name), class_hint(name, model));
  std::ranges::fill(id ? std::span(bounds).subspan(*id, 1) : std::span(bounds), bound);
}

void RequirementsSpecification::apply(const OutsideText& setting) {
  if (setting.kind != OutsideText::Kind::setting)
    throw InputError("a requirements model takes no property from outside",
                     "write it in the file, as an Assertion");
  const std::size_t equals = setting.text.find('=');
  const std::optional<std::uint64_t> count = parse_count(setting.text.substr(equals + 1));
  if (setting.name == "--bound" || setting.name == "--unroll") {
    if (!count || *count == 0 || *count > most_instances)
      throw InputError(fmt::format("{} takes a number from 1 to {}", setting.name, most_instances));
    if (setting.name == "--unroll") longest_unrolling = *count;
    if (setting.name == "--bound")
      set_bound(equals == setting.text.npos ? "*" : setting.text.substr(0, equals),
                static_cast<std::uint32_t>(*count));
  } else if (setting.name == "--method") {
    constexpr std::array names{"auto", "snapshot", "unroll", "explicit"};
    const auto* const found = std::ranges::find(names, setting.text);
    if (found == names.end()) throw InputError("--method takes auto, snapshot, unroll or explicit");
    method = static_cast<Method>(found - names.begin());
  } else if (setting.name == "--task") {
    task_ = setting.text;
  }
}

ClassId RequirementsSpecification::task_named(const std::string& name) const {
  if (name.empty())
    throw InputError("no task is named", "give --task CLASS, or the process an attribute task=\"CLASS\"");
  const std::optional<ClassId> id = model.find(name);
  if (!id || !model.classes[*id].has_mode() || model.classes[*id].dependency)
    throw InputError(fmt::format("the model has no task '{}'", name), class_hint(name, model));
  return *id;
}

std::unique_ptr<Model> RequirementsSpecification::build(const Request& /*request*/) const {
  throw InputError({.place = {sources.name(0)},
                    .message = "a requirements model has constraints, and no runs to walk",
                    .hint = "it goes with `check` and `export --to bpel`"});
}

std::shared_ptr<const Model> scenario_model(std::shared_ptr<const Problem> problem, Scenario scenario) {
  return std::make_shared<ScenarioModel>(std::move(problem), std::move(scenario));
}

Path path_of(const Scenario& scenario) {
  const std::size_t count = scenario.states.size();
  return {0, std::vector<std::uint32_t>(scenario.loop + 1 == count ? count : count + 1), scenario.loop + 1};
}

}  // namespace trawl::tropos
