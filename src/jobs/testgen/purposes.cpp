#include "jobs/testgen/purposes.hpp"

#include <fmt/core.h>

#include <map>

#include "base/files.hpp"
#include "engine/cycles/cycles.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/testgen/graph.hpp"
#include "jobs/testgen/saved_generation.hpp"
#include "model/lts/automaton.hpp"
#include "model/replay.hpp"

namespace trawl::testgen {
namespace {

std::string outside_name(const char* kind, std::size_t number) { return fmt::format("{}_{}", kind, number); }

/// The model from one state on, with every end as a deadlock, which a search can look for.
class Remainder : public WrappingModel {
 public:
  Remainder(std::shared_ptr<const Model> model, State start)
      : WrappingModel(std::move(model)), start_(std::move(start)) {}
  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<RemainderStepper>(inner().stepper(), start_);
  }

 private:
  class RemainderStepper : public WrappingStepper {
   public:
    RemainderStepper(std::unique_ptr<Stepper> stepper, StateView start)
        : WrappingStepper(std::move(stepper)), start_(start) {}
    void initial_states(Successors& out) override { out.add(start_); }
    Expansion expand(StateView state, Successors& out) override {
      const Expansion expansion = inner().expand(state, out);
      return expansion == Expansion::proper_end ? Expansion::deadlock : expansion;
    }

   private:
    StateView start_;
  };

  State start_;
};

/// A model that runs a claim has an edge for each move of the claim with each of the system. This finds the
/// system's own edges, by what they execute and what they leave behind.
Path without_claim(const Model& claimed, const std::string& claim, const Path& path, const Model& system) {
  struct Follower {
    Walker walker;
    std::unique_ptr<Describer> describer;

    auto effect(std::uint32_t choice, const std::string& ignored) {
      std::vector<std::tuple<std::uint32_t, Place, std::string>> parts;
      for (const Statement& part : describer->step(walker.state(), choice).parts)
        if (part.process != ignored) parts.emplace_back(part.pid, part.place, part.text);
      return std::pair(parts, describer->variables(walker.successors().target(walker.edges()[choice])));
    }
  };
  Follower with{Walker(claimed), claimed.describer()}, alone{Walker(system), system.describer()};
  Path own{path.initial};
  with.walker.take(path.initial);
  alone.walker.take(path.initial);
  for (const std::uint32_t choice : path.choices) {
    if (path.loop == with.walker.steps()) own.loop = own.choices.size();
    const Edge edge = with.walker.edges()[choice];
    const auto wanted = edge.has_target() ? with.effect(choice, claim) : decltype(with.effect(0, claim))();
    with.walker.take(choice);
    if (wanted.first.empty()) continue;  // the claim alone has moved
    std::uint32_t same = 0;
    while (same < alone.walker.edges().size() &&
           (!alone.walker.edges()[same].has_target() || alone.effect(same, claim) != wanted))
      ++same;
    alone.walker.take(same);
    own.choices.push_back(same);
  }
  return own;
}

/// A run as a test whose symbols have no numbers yet.
struct Witness {
  std::vector<std::string> symbols;
  Candidate test;

  Witness(const Model& model, const Path& path, Goal goal) : test{.goals = {goal}, .run = {path.initial}} {
    Walker walker(model);
    walker.take(path.initial);
    for (const std::uint32_t choice : path.choices) {
      if (path.loop == walker.steps()) test.loop = symbols.size();
      for (const Event& event : walker.successors().events(walker.edges()[choice]))
        symbols.emplace_back(event.label);
      walker.take(choice);
      test.run.push_back(choice);
    }
    if (test.loop == symbols.size()) test.loop.reset();  // nothing of the cycle can be seen
  }
};

}  // namespace

std::vector<OutsideText> purpose_texts(const Purposes& purposes) {
  std::vector<OutsideText> texts = outside_texts({.claim_files = purposes.claim_files});
  const auto add = [&](OutsideText::Kind kind, const char* option, const std::vector<std::string>& given) {
    for (std::size_t i = 0; i < given.size(); ++i)
      texts.push_back({kind, outside_name(option, i), given[i], fmt::format("<--{}>", option)});
  };
  add(OutsideText::Kind::condition, "goal", purposes.conditions);
  add(OutsideText::Kind::formula, "witness", purposes.witnesses);
  add(OutsideText::Kind::formula, "trap", purposes.traps);
  for (std::size_t i = 0; i < purposes.automaton_files.size(); ++i) {
    const std::string& file = purposes.automaton_files[i];
    texts.push_back({OutsideText::Kind::automaton, outside_name("purpose", i), read_text_file(file), file});
  }
  return texts;
}

PurposeGoals::PurposeGoals(Context& context, const LoadedModel& model, const Options& options)
    : context_(context), model_(model), options_(options) {
  const Purposes& given = options.purposes;
  const auto property = [&](const std::string& name) { return goal_of({temporal_kind::claim, name}, model); };
  for (std::size_t i = 0; i < given.conditions.size(); ++i) {
    const AtomId atom = model.specification->named_atom(outside_name("goal", i)).value();
    purposes_.push_back({given.conditions[i], {Watcher::Kind::condition, place_of(atom)}});
  }
  for (std::size_t i = 0; i < given.witnesses.size(); ++i)
    add_witness(given.witnesses[i], property(outside_name("witness", i)));
  for (std::size_t i = 0; i < given.traps.size(); ++i)
    add_trap(fmt::format("!({})", given.traps[i]), property(outside_name("trap", i)));
  for (const std::string& name : given.properties) add_trap(name, property(name));
  for (std::size_t i = 0; i < given.claim_files.size(); ++i)
    add_trap(given.claim_files[i], property(outside_name("claim", i)));
  for (const OutsideText& text : model.sources.options.outside)
    if (text.name.starts_with("purpose_"))
      add_automaton(first_offer(&Toolkit::read_purpose)(text.origin, text.text));
  if (options.errors == Errors::goal) purposes_.push_back({"assertion", {Watcher::Kind::assertion}});
}

std::uint32_t PurposeGoals::place_of(AtomId atom) {
  if (std::ranges::count(atoms_, atom) == 0) atoms_.push_back(atom);
  return static_cast<std::uint32_t>(std::ranges::find(atoms_, atom) - atoms_.begin());
}

void PurposeGoals::add_trap(std::string name, TemporalGoal trap) {
  trap.accepting.reset();  // the processes' own `accept` labels are no part of this goal
  Watcher watcher{Watcher::Kind::formula};
  if (options_.all) {
    if (!trap.claim.empty())
      throw InputError(fmt::format("--all cannot follow the never claim '{}' to the end of a run", name),
                       "write it as a formula, or as an automaton in the HOA format");
    logic::Automaton automaton = claim_for(trap).automaton;
    for (std::uint32_t& atom : automaton.atoms) atom = place_of(atom);
    watcher.formula = std::make_shared<const logic::Automaton>(std::move(automaton));
  }
  purposes_.push_back({std::move(name), std::move(watcher), std::move(trap)});
}

void PurposeGoals::add_witness(const std::string& text, TemporalGoal formula) {
  using logic::Op;
  logic::Formula wanted = *formula.formula;
  const auto show = [&](const logic::Formula& part) { return to_text(part, model_.specification->atoms()); };
  if (wanted.op == Op::implication && wanted.operands[0].op == Op::always)
    context_.session.warn(
        {.message = fmt::format(
             "'{}' has the form ([] a) -> b, which any run satisfies where a is ever false", text),
         .hint = "for 'whenever a', write [] (a -> b)"});
  if (wanted.op == Op::always && wanted.operands[0].op == Op::implication &&
      !options_.purposes.allow_vacuous) {
    const logic::Formula occurs = apply(Op::eventually, wanted.operands[0].operands[0]);
    context_.session.warn(
        {.message = fmt::format("adding && {} to '{}', or runs without its premise would satisfy it",
                                show(occurs), text),
         .hint = "--allow-vacuous takes the formula as it is"});
    wanted = apply(Op::conjunction, wanted, occurs);
  }
  formula.formula = apply(Op::negation, wanted);
  add_trap(text, std::move(formula));
}

void PurposeGoals::add_automaton(const iolts::Automaton& text) {
  const std::string& file = text.file;
  const auto automaton = std::make_shared<PurposeAutomaton>();
  std::map<std::uint32_t, std::uint32_t> nodes;
  const auto node_of = [&](std::uint32_t state) {
    const std::uint32_t node = nodes.emplace(state, nodes.size()).first->second;
    automaton->nodes.resize(nodes.size());
    return node;
  };
  automaton->initial = node_of(text.initial);
  for (const iolts::Automaton::Transition& transition : text.transitions) {
    const Place place{file, transition.line};
    if (transition.label == iolts::Automaton::none)
      throw InputError({.place = place,
                        .message = "a purpose has no silent steps",
                        .hint = "for an event of that name, write ^i$ or ^tau$"});
    const std::string& label = text.labels[transition.label].text;
    const std::uint32_t target = node_of(transition.to);
    PurposeAutomaton::Node& source = automaton->nodes.at(node_of(transition.from));
    if (label != "ACCEPT" && label != "REFUSE")
      source.edges.emplace_back(
          suite::Patterns({label.starts_with('?') ? '\\' + label : label}, "the label", place), target);
    else if (transition.from != transition.to)
      throw InputError({place, fmt::format("{} marks a state, so it must be a self-loop", label)});
    else
      (label == "ACCEPT" ? source.accepts : source.refuses) = true;
  }
  const std::size_t before = purposes_.size();
  for (const auto& [state, node] : nodes)
    if (automaton->nodes[node].accepts)
      purposes_.push_back({fmt::format("{}#{}", file, state), {Watcher::Kind::purpose, node, automaton}});
  if (purposes_.size() == before)
    throw InputError({.place = {file},
                      .message = "the purpose has no goal",
                      .hint = "mark one with a line such as (2, ACCEPT, 2)"});
}

Goals PurposeGoals::goals() const {
  std::vector<std::string> names;
  for (const Purpose& purpose : purposes_) names.push_back(purpose.name);
  return Goals::named(std::move(names));
}

std::shared_ptr<const WatchedModel> PurposeGoals::watching_all(std::shared_ptr<const Model> model) const {
  std::vector<Watcher> watchers;
  for (const Purpose& purpose : purposes_) watchers.push_back(purpose.watcher);
  return std::make_shared<const WatchedModel>(std::move(model), std::move(watchers), atoms_.size(),
                                              WatchedModel::Mode::whole_runs);
}

std::optional<Path> PurposeGoals::search(const std::string& name, const Model& model, engine::Fault wanted) {
  return context_.saved.next_run([&](const std::string& stage) -> std::optional<Path> {
    SearchRun run(context_.session, model, name);
    engine::SearchOptions& options = run.options();
    options.checkpoint = context_.saved.search(stage);
    options.scout = false;
    for (const engine::Fault fault : engine::all_faults)
      options.reactions[fault] = fault == wanted ? engine::Reaction::stop : engine::Reaction::ignore;
    if (options_.errors != Errors::ignore) options.reactions[engine::Fault::error] = engine::Reaction::stop;
    const auto [found, lasso] = engine::search_cycles(model, context_.exchange, options);
    context_.session.result().searches.push_back(run.finish(found));
    if (const auto& finding = found.findings[wanted]) return finding->path;
    if (!lasso) require_complete(context_, model, found);
    return lasso;
  });
}

std::optional<Path> PurposeGoals::witness_of(const Purpose& purpose,
                                             const std::shared_ptr<const Model>& model) {
  if (purpose.trap) {
    // Without Request::temporal: a test is a run of the system alone, whose `_nr_pr` counts no claim.
    const auto product =
        build_product(*model_.specification, {.claim = purpose.trap->claim}, claim_for(*purpose.trap));
    const std::optional<Path> path = search(purpose.name, *product, engine::Fault::violation);
    const std::optional<Path> full = path ? product->confirm(*path) : std::nullopt;
    if (!full || purpose.trap->claim.empty()) return full;
    return without_claim(
        *interpreted_model(context_.session, *model_.specification, {.claim = purpose.trap->claim}),
        purpose.trap->claim, *full, *model);
  }
  const WatchedModel watched(model, {purpose.watcher}, atoms_.size(), WatchedModel::Mode::to_first_goal);
  std::optional<Path> path = search(purpose.name, watched, engine::Fault::violation);
  if (path) path->choices.pop_back();
  return path;
}

void PurposeGoals::lead_to_an_end(Path& path, const std::shared_ptr<const Model>& model) {
  Walker walker(*model);
  walker.take(path.initial);
  for (const std::uint32_t choice : path.choices) walker.take(choice);
  const Remainder remainder(model, {walker.state().begin(), walker.state().end()});
  if (const std::optional<Path> rest = search("the way to an end", remainder, engine::Fault::deadlock))
    path.choices.insert(path.choices.end(), rest->choices.begin(), rest->choices.end());
}

Draft PurposeGoals::shortest_witnesses(const std::shared_ptr<const Model>& model) {
  std::vector<Witness> witnesses;
  std::vector<std::string> symbols;
  for (std::size_t goal = 0; goal < purposes_.size(); ++goal) {
    std::optional<Path> path = witness_of(purposes_[goal], model);
    if (!path) continue;
    if (options_.complete && !path->loop) lead_to_an_end(*path, model);
    const Witness& witness = witnesses.emplace_back(*model, *path, goal);
    symbols.insert(symbols.end(), witness.symbols.begin(), witness.symbols.end());
  }

  Draft draft;
  draft.alphabet = Alphabet(std::move(symbols));
  draft.goals = goals();
  for (Witness& witness : context_.work.rank == 0 ? std::span(witnesses) : std::span<Witness>()) {
    for (const std::string& symbol : witness.symbols)
      draft.alphabet.append(witness.test.trace, draft.alphabet.letter_of(symbol));
    draft.add(std::move(witness.test));
  }
  return draft;
}

}  // namespace trawl::testgen
