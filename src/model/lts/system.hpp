#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/lts/automaton.hpp"

namespace trawl::iolts {

enum class Relation : std::uint8_t { ioco, ioco_r, ioco_u };

/// Whether an implementation's value must reach every value that the specification can have, or one.
enum class Compare : std::uint8_t { all, any };

inline constexpr const char* relation_names[] = {"ioco", "ioco_r", "ioco_u"};
inline constexpr const char* compare_names[] = {"all", "any"};
[[nodiscard]] constexpr const char* name_of(Relation relation) {
  return relation_names[static_cast<int>(relation)];
}
[[nodiscard]] constexpr const char* name_of(Compare compare) {
  return compare_names[static_cast<int>(compare)];
}

/// What a relation compares at an observation: nothing, the basket, or the utility alone.
using Value = std::vector<Rational>;

/// Values are ordered component by component.
[[nodiscard]] bool is_enough(const Value& value, std::span<const Value> bounds, Compare compare);
/// "16.5", or with names "(money 8.5, stock 1)".
[[nodiscard]] std::string show(const Value& value, std::span<const std::string> names);
/// "at least 16.5", or "at least each of 16.5 and 17.5".
[[nodiscard]] std::string show_bounds(std::span<const Value> bounds, Compare compare,
                                      std::span<const std::string> names);

/// A model of any language as a labelled transition system with inputs and outputs.
struct System {
  std::string file;
  /// The label of each of its events is a Symbol.
  std::shared_ptr<const Model> model;
  /// Null unless the model is an `.aut` or `.uio` file.
  std::shared_ptr<const Automaton> automaton;
  /// The labels that are known without a search, sorted.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// A failing assertion is a step like any other, and a step with a run-time error is none.
  bool tolerates_errors = false;
  std::uint64_t max_closure = 1'000'000;
  /// What a thread may spend on remembering configurations, and again on remembering sets.
  std::size_t memory_for_sets = std::size_t{64} << 20;

  [[nodiscard]] std::span<const std::string> resources() const;
  [[nodiscard]] std::span<const Exchange> menu() const;
  /// If not, its utility is 0 everywhere.
  [[nodiscard]] bool has_utility() const;
  /// Throws ArithmeticError.
  [[nodiscard]] Value value(StateView state, Relation relation) const;
  /// What the components of a Value are called; nothing for a utility.
  [[nodiscard]] std::span<const std::string> value_names(Relation relation) const;
};

/// The implementation with the specification's exchanges, and its resources in the specification's order.
/// Throws InputError if the two have different resources.
[[nodiscard]] Automaton trading_like(Automaton implementation, const Automaton& specification);

}  // namespace trawl::iolts
