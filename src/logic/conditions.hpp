#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace trawl::logic {

/// A Boolean function of the variables, as a node of some Conditions. Equal functions are equal numbers.
using Condition = std::uint32_t;
inline constexpr Condition no_letter = 0;
inline constexpr Condition every_letter = 1;

/// A value for each variable: variable i is bit i % 64 of word i / 64.
using Letter = std::span<const std::uint64_t>;

[[nodiscard]] inline bool value_of(Letter letter, std::size_t variable) {
  return (letter[variable / 64] >> (variable % 64) & 1) != 0;
}
[[nodiscard]] constexpr std::size_t words_for(std::size_t variables) { return variables / 64 + 1; }

/// Reduced ordered binary decision diagrams (Bryant 1986). Nodes are never freed.
class Conditions {
 public:
  struct Node {
    std::uint32_t variable;
    Condition if_false;
    Condition if_true;

    friend bool operator==(const Node&, const Node&) = default;
  };

  Conditions();

  Condition variable(std::uint32_t index) { return make({index, no_letter, every_letter}); }
  Condition negation(Condition a) { return choose(a, no_letter, every_letter); }
  Condition both(Condition a, Condition b) { return choose(a, b, no_letter); }
  Condition either(Condition a, Condition b) { return choose(a, every_letter, b); }
  Condition without(Condition a, Condition b) { return choose(b, no_letter, a); }
  bool implies(Condition a, Condition b) { return without(a, b) == no_letter; }
  /// If `test` then `yes`, else `no`.
  Condition choose(Condition test, Condition yes, Condition no);

  [[nodiscard]] bool holds(Condition condition, Letter letter) const {
    while (condition > every_letter) {
      const Node& at = nodes_[condition];
      condition = value_of(letter, at.variable) ? at.if_true : at.if_false;
    }
    return condition == every_letter;
  }
  [[nodiscard]] const Node& node(Condition condition) const { return nodes_[condition]; }

  /// Counts work on the formula or automaton that these conditions belong to. Throws past limit::work.
  void spend(std::size_t steps);

 private:
  struct Choice {
    Condition test = no_letter;
    Condition yes = no_letter;
    Condition no = no_letter;
    Condition result = no_letter;
  };

  Condition make(const Node& wanted);
  Condition& slot_for(const Node& wanted);
  Choice& remembered(Condition test, Condition yes, Condition no);

  std::vector<Node> nodes_;
  std::vector<Condition> unique_;  ///< open addressing; `no_letter` marks a free slot
  std::vector<Choice> choices_;    ///< a cache, in which a later result replaces an earlier one
  std::size_t work_ = 0;
};

}  // namespace trawl::logic
