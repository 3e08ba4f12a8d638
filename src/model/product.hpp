#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "logic/automaton.hpp"
#include "model/specification.hpp"

namespace trawl {

/// An automaton that follows every run and demands nothing: for a model that has marks of its own, or for
/// Claim::accepting alone.
[[nodiscard]] logic::Automaton neutral_automaton();

/// An event of one actor, which must happen again and again if it is possible again and again.
struct FairStep {
  std::string event;
  std::uint32_t actor = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 objects to the 0 in the generated comparison.
  friend auto operator<=>(const FairStep&, const FairStep&) = default;
};

/// The runs to look for.
struct Claim {
  /// `[]<> request -> []<> grant`, over the automaton's variables.
  struct Pair {
    logic::Condition request;
    logic::Condition grant;
  };

  /// Simplified. Its variable i is bit i of the system's Stepper::evaluate().
  logic::Automaton automaton = neutral_automaton();
  /// A cycle through a state of this kind is accepting, whatever the automaton and the system's marks say.
  logic::Condition accepting = logic::no_letter;
  /// A state without successors repeats for ever. Otherwise a run that ends is no run.
  bool stutter = true;
  /// Only weakly fair cycles are accepting. The system must fill in Edge::actors.
  bool fair = false;
  /// The automaton accepts only the runs that satisfy these too. No finite run then settles the matter.
  std::vector<Pair> pairs;
  /// Only cycles that are strongly fair to these are accepting. The system must give the events.
  std::vector<FairStep> fair_steps;
  /// For Product::sightings(). If there are any, they take the place of the system's coverage.
  std::vector<logic::Condition> watched;
};

/// What a search has seen of Claim::watched.
struct Sightings {
  std::vector<bool> ever_true;
  std::vector<bool> ever_false;
  /// The automaton could always follow, so that the search has seen all of the system.
  bool whole_system = true;
};

/// A system in step with an automaton, which reads each state as the system leaves it. Where the automaton
/// reaches its sink there is one edge, with edge_flag::violation; where an atom fails, one with
/// edge_flag::error. No state is a deadlock.
///
/// An edge's marks are, from bit 0: the system's own, the automaton's, two for each pair and fair step, and
/// with fairness one for each actor, as far as the bits go. Later actors are owed nothing, so whoever finds a
/// cycle must check its fairness.
class Product final : public Model {
 public:
  /// Throws InputError if the system and the automaton need more than 64 marks together.
  Product(std::unique_ptr<Model> system, Claim claim);
  ~Product() override;

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override;
  [[nodiscard]] std::unique_ptr<Describer> describer() const override;
  [[nodiscard]] ModelTraits traits() const override;
  [[nodiscard]] std::vector<CoveredStatement> statements() const override;
  [[nodiscard]] StateLayout layout() const override;
  /// A path of the unreduced system, without the automaton. An edge that only the automaton takes is left
  /// out: the path then ends in that edge's source, or repeats its last state.
  [[nodiscard]] std::optional<Path> confirm(const Path& path) const override;
  [[nodiscard]] NativeCode* native_code() const override { return system_->native_code(); }
  [[nodiscard]] std::vector<std::string> notes() const override { return system_->notes(); }

  /// The actors from this number on have no acceptance set.
  [[nodiscard]] std::uint32_t fair_actors() const;
  /// How many more Claim::fair_steps there are marks for, if the actors give theirs up.
  [[nodiscard]] std::size_t room_for_fair_steps() const;
  /// Reads a search's coverage.
  [[nodiscard]] Sightings sightings(std::span<const std::uint8_t> coverage) const;

  struct Layout;

 private:
  std::unique_ptr<Model> system_;
  std::unique_ptr<const Layout> layout_;
};

/// The runs that satisfy the formula. With `with_pairs`, its conjuncts of strong fairness become
/// Claim::pairs. Throws InputError if it is too large.
[[nodiscard]] Claim claim_of(const logic::Formula& formula, bool with_pairs);

/// Builds the system that the claim needs, with the automaton's atoms as AtomIds, and wraps it. Of the
/// request's reductions, merging and partial order are sound only for a stutter-invariant automaton.
[[nodiscard]] std::unique_ptr<Product> build_product(const Specification& specification, Request request,
                                                     Claim claim);

}  // namespace trawl
