#include "model/product.hpp"

#include <gtest/gtest.h>

#include "engine/cycles/reference_cycles.hpp"
#include "logic/evaluate.hpp"
#include "support/random_formula.hpp"

namespace trawl {
namespace {

using logic::Op;
using testing::Graph;

constexpr std::uint32_t actor_count = 3;

struct Move {
  std::uint8_t to;
  std::uint16_t initiator;
  std::uint64_t actors;
};
struct Situation {
  std::uint64_t letter = 0;
  std::vector<Move> moves;
};
using System = std::vector<Situation>;

class SystemModel final : public Model {
 public:
  explicit SystemModel(System system) : system_(std::move(system)) {}
  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Steps>(system_); }
  [[nodiscard]] std::unique_ptr<Describer> describer() const override {
    return std::make_unique<testing::BlankDescriber>();
  }

 private:
  struct Steps final : Stepper {
    explicit Steps(const System& of) : system(of) {}
    void initial_states(Successors& out) override { out.add(State(1)); }
    Expansion expand(StateView state, Successors& out) override {
      for (const Move& move : at(state).moves) {
        Edge& edge = out.add(State{std::byte{move.to}});
        edge.initiator = move.initiator;
        edge.actors = move.actors;
      }
      return at(state).moves.empty() ? Expansion::deadlock : Expansion::complete;
    }
    bool evaluate(StateView state, std::span<std::uint64_t> values) override {
      values[0] = at(state).letter;
      return true;
    }
    [[nodiscard]] const Situation& at(StateView state) const {
      return system[static_cast<std::size_t>(state[0])];
    }
    const System& system;
  };

  System system_;
};

System random_system(std::mt19937_64& random) {
  System system(1 + random() % 7);
  for (Situation& situation : system) {
    situation.letter = random() % 4;
    for (std::uint64_t left = random() % 10 == 0 ? 0 : 1 + random() % 3; left > 0; --left) {
      const auto initiator = static_cast<std::uint16_t>(random() % actor_count);
      const std::uint64_t partner = random() % 5 == 0 ? actor_bit(random() % actor_count) : 0;
      situation.moves.push_back(
          {static_cast<std::uint8_t>(random() % system.size()), initiator, actor_bit(initiator) | partner});
    }
  }
  return system;
}

/// The actors to whom this move owes nothing: they take part, or cannot begin any move here.
std::uint64_t content_actors(const Situation& situation, const Move& move) {
  std::uint64_t content = move.actors;
  for (std::uint32_t actor = 0; actor < actor_count; ++actor) {
    if (std::ranges::count(situation.moves, actor, &Move::initiator) == 0) content |= actor_bit(actor);
  }
  return content;
}

/// The whole product, in which the sink is a state like any other.
Graph plain_product(const System& system, const logic::Automaton& automaton, bool fair) {
  const auto width = static_cast<std::uint32_t>(automaton.states.size());
  Graph graph{.initial = {{0}}, .acceptance = automaton.all_marks() << actor_count | (fair ? 7 : 0)};
  for (std::size_t index = 0; index < system.size(); ++index) {
    const Situation& situation = system[index];
    const logic::Letter letter(&situation.letter, 1);
    const std::vector<Move> stay{{static_cast<std::uint8_t>(index), 0, 0}};
    for (const auto& transitions : automaton.states) {
      Graph::Node& node = graph.nodes.emplace_back();
      for (const auto& [target, label] : transitions) {
        if (!automaton.conditions.holds(label.guard, letter)) continue;
        for (const Move& move : situation.moves.empty() ? stay : situation.moves) {
          node.arcs.push_back(
              {move.to * width + target, 0,
               automaton.marks(label, letter) << actor_count | content_actors(situation, move)});
        }
      }
    }
  }
  return graph;
}

void expect_real_witness(const System& system, const Path& path, const logic::Formula& formula, bool fair) {
  const std::vector<std::uint32_t> atoms = atoms_of(formula);
  std::vector<std::size_t> visited{0};
  std::uint64_t content = 0;
  for (const std::uint32_t choice : path.choices) {
    const Situation& situation = system[visited.back()];
    if (path.loop && visited.size() > *path.loop)
      content |= content_actors(situation, situation.moves.at(choice));
    visited.push_back(situation.moves.at(choice).to);
  }
  if (path.loop == path.choices.size()) {
    EXPECT_TRUE(system[visited.back()].moves.empty());
  } else if (path.loop) {
    EXPECT_EQ(visited.back(), visited[*path.loop]);
    EXPECT_TRUE(!fair || content == 7);
    visited.pop_back();
  }
  const auto holds = [&](std::size_t position, std::uint32_t atom) {
    return (system[visited[position]].letter >> (std::ranges::find(atoms, atom) - atoms.begin()) & 1) != 0;
  };
  // A prefix must be a witness however it goes on.
  for (std::size_t loop = 0; loop < visited.size(); ++loop) {
    EXPECT_EQ(evaluate(formula, {visited.size(), path.loop.value_or(loop), holds}), logic::Truth::yes);
  }
}

std::optional<Path> witness(const System& system, Claim claim) {
  const Product product(std::make_unique<SystemModel>(system), std::move(claim));
  const auto [found, lasso] = search_cycles(product, *engine::single_rank(), testing::cycle_test_options(1));
  const auto& prefix = found.findings[engine::Fault::violation];
  return lasso ? product.confirm(*lasso) : prefix ? product.confirm(prefix->path) : std::nullopt;
}

TEST(Product, FindsARealWitnessExactlyWhereTheReferenceDoes) {
  std::mt19937_64 random(3);
  int witnessed = 0;
  int only_unfairly = 0;
  for (int round = 0; round < 2000 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const System system = random_system(random);
    logic::Formula formula = testing::random_formula(random, 1 + round % 6, 2);
    if (round % 2 == 0) formula = apply(Op::eventually, apply(Op::always, std::move(formula)));
    const logic::Automaton automaton = translate(formula);
    for (const bool fair : {false, true}) {
      const std::optional<Path> path = witness(system, {.automaton = automaton, .fair = fair});
      EXPECT_EQ(path.has_value(), has_accepting_cycle(plain_product(system, automaton, fair)));
      if (path) expect_real_witness(system, *path, formula, fair);
      witnessed += path && !fair ? 1 : 0;
      only_unfairly += !path ? 0 : fair ? -1 : 1;
    }
  }
  EXPECT_GT(witnessed, 500);
  EXPECT_LT(witnessed, 1500);
  EXPECT_GT(only_unfairly, 20);
}

TEST(Product, FairnessSeesAnActorBehindAFullBuffer) {
  System system{{0, std::vector<Move>(1000, {0, 0, 1})}, {1, {}}};
  system[0].moves.push_back({1, 1, 2});
  const logic::Automaton never = translate(apply(Op::always, apply(Op::negation, logic::atom(0))));
  EXPECT_EQ(witness(system, {.automaton = never}), (Path{0, {0}, 0}));
  EXPECT_EQ(witness(system, {.automaton = never, .fair = true}), std::nullopt);
}

TEST(Product, ARunThatEndsRepeatsOnlyIfAsked) {
  const System system{{0, {{1, 0, 1}}}, {0, {}}};
  EXPECT_EQ(witness(system, {.accepting = logic::every_letter}), (Path{0, {0}, 1}));
  EXPECT_EQ(witness(system, {.accepting = logic::every_letter, .stutter = false}), std::nullopt);
}

TEST(Product, TakesAutomataOfMoreThan256States) {
  logic::Formula later = logic::atom(0);
  for (int i = 0; i < 301; ++i) later = apply(Op::next, std::move(later));
  const System blinking{{0, {{1, 0, 1}}}, {1, {{0, 0, 1}}}};
  EXPECT_EQ(witness(blinking, {translate(later)}).value().choices.size(), 301U);
  EXPECT_EQ(witness(blinking, {translate(apply(Op::next, later))}), std::nullopt);
}

}  // namespace
}  // namespace trawl
