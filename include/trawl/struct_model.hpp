#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "trawl/program.hpp"
#include "trawl/stop_token.hpp"

namespace trawl {

/// Takes the moves from one state.
template <class Struct>
class Moves {
 public:
  /// `failures`, if given, gets the message of each edge's first failed assertion, by the edge's index.
  explicit Moves(Successors& out, std::map<std::size_t, std::string>* failures = nullptr)
      : out_(out), failures_(failures) {}

  /// `label` names the move in traces, and is its event in tests. Fairness goes by `actor`.
  void add(std::string_view label, const Struct& next, std::uint16_t actor = 0) {
    Edge& edge = out_.add(std::as_bytes(std::span(&next, 1)));
    edge.initiator = actor;
    edge.actors = actor_bit(actor);
    out_.add_event({label, actor});
    any_ = true;
  }
  /// An assertion on the move that was added last. If it is false, that move ends a counterexample.
  void assert_that(bool condition, std::string_view message) {
    if (!any_) throw std::logic_error("assert_that() must follow the move that it is about");
    if (condition) return;
    out_.edges().back().flags |= edge_flag::assertion;
    if (failures_ != nullptr) failures_->emplace(out_.size() - 1, message);
  }
  /// For a step that may take long. Ask now and then, and return at once if it says yes: the search has been
  /// interrupted or is out of time, and will not use this state's moves.
  [[nodiscard]] bool must_stop() {
    if (!StopToken::stop_requested()) return false;
    out_.add_blank(0).flags = edge_flag::gave_up;
    any_ = true;
    return true;
  }
  [[nodiscard]] bool any() const noexcept { return any_; }

 private:
  Successors& out_;
  std::map<std::size_t, std::string>* failures_;
  bool any_ = false;
};

/// A model whose state is one struct. The functions are called on many threads at once.
template <class Struct>
struct Rules {
  static_assert(
      std::has_unique_object_representations_v<Struct>,
      "states are compared by their bytes, so the struct may have no padding and no floating point");

  Struct initial{};
  /// Gives the same moves, in the same order, whenever it gets the same state.
  std::function<void(const Struct&, Moves<Struct>&)> moves;
  /// Whether it is right to have no move here. By default that is a deadlock.
  std::function<bool(const Struct&)> may_stop = [](const Struct&) { return false; };
  /// What a trace shows of a state.
  std::function<std::vector<Variable>(const Struct&)> variables = [](const Struct&) {
    return std::vector<Variable>();
  };
  std::vector<std::pair<std::string, std::function<bool(const Struct&)>>> conditions;
  /// The actors' names, by number.
  std::vector<std::string> actors;
  /// Optional, as Definition::representative. For processes that are alike, it sorts them.
  std::function<void(Struct&)> representative;
  /// Conditions that should hold in every state, and that `check` decides by default.
  std::vector<std::pair<std::string, std::function<bool(const Struct&)>>> invariants = {};
};

template <class Struct>
class StructModel final : public Model {
 public:
  explicit StructModel(Rules<Struct> rules) : rules_(std::move(rules)) {}

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Walker>(rules_); }
  [[nodiscard]] std::unique_ptr<Describer> describer() const override {
    return std::make_unique<Walker>(rules_);
  }

  [[nodiscard]] static Struct unpack(StateView state) {
    Struct value;
    std::memcpy(&value, state.data(), sizeof value);
    return value;
  }

 private:
  class Walker final : public Stepper, public Describer {
   public:
    explicit Walker(const Rules<Struct>& rules) : rules_(rules) {}

    void initial_states(Successors& out) override { out.add(std::as_bytes(std::span(&rules_.initial, 1))); }

    Expansion expand(StateView state, Successors& out) override {
      const Struct source = unpack(state);
      Moves<Struct> moves(out);
      rules_.moves(source, moves);
      if (moves.any()) return Expansion::complete;
      return rules_.may_stop(source) ? Expansion::proper_end : Expansion::deadlock;
    }

    StepStory step(StateView source, std::uint32_t choice) override {
      Successors out;
      std::map<std::size_t, std::string> failures;
      Moves<Struct> moves(out, &failures);
      try {
        rules_.moves(unpack(source), moves);
      } catch (const std::exception&) {
        // The moves before an exception stand.
        if (choice >= out.size()) throw;
      }
      const Event move = out.events(out.edges()[choice]).front();
      const std::string label(move.label);
      const std::string actor = move.actor < rules_.actors.size() ? rules_.actors[move.actor] : "actor";
      StepStory story;
      story.parts.push_back({actor, move.actor, {}, label});
      if (failures.contains(choice))
        story.assertion = "the assertion \"" + failures[choice] + "\" fails in " + label;
      return story;
    }

    std::vector<Variable> variables(StateView state) override { return rules_.variables(unpack(state)); }

   private:
    const Rules<Struct>& rules_;
  };

  Rules<Struct> rules_;
};

/// For run_program().
template <class Struct>
[[nodiscard]] Definition define(Rules<Struct> rules) {
  std::function<void(std::span<std::byte>)> representative;
  if (rules.representative)
    representative = [choose = rules.representative](std::span<std::byte> state) {
      Struct value = StructModel<Struct>::unpack(state);
      choose(value);
      std::memcpy(state.data(), &value, sizeof value);
    };
  const auto on_bytes = [](const auto& tests) {
    std::vector<Condition> conditions;
    for (const auto& test : tests)
      conditions.push_back({test.first, [holds = test.second](StateView state) {
                              return holds(StructModel<Struct>::unpack(state));
                            }});
    return conditions;
  };
  Definition definition{nullptr, on_bytes(rules.conditions), std::move(representative),
                        on_bytes(rules.invariants)};
  definition.model = std::make_shared<StructModel<Struct>>(std::move(rules));
  return definition;
}

}  // namespace trawl
