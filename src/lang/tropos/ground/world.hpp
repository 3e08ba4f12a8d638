// The instances that the bounds allow, as bits, and formulas about them.

#pragma once

#include "lang/tropos/ground/terms.hpp"
#include "lang/tropos/text/syntax.hpp"

namespace trawl::tropos {

/// A number, a slot, or one of these two.
using Value = std::int32_t;
inline constexpr Value none_value = INT32_MIN;
inline constexpr Value through_none = INT32_MIN + 1;

/// The values that something can have, each with its condition. Exactly one holds, once its owner exists.
using Cases = std::vector<std::pair<Value, Node>>;

struct Instance {
  Node exists = Terms::no;
  Node fulfilled = Terms::no;
  std::vector<Cases> attributes;
};

/// What a variable stands for.
struct Referent {
  ClassId type = 0;
  Value slot = 0;
  /// If not empty, these take the place of its attributes.
  std::vector<Cases> attributes;
};

class World {
 public:
  /// The `driven` attributes, by class and index, belong to a process.
  World(const Requirements& requirements, const std::vector<std::uint32_t>& bounds,
        const std::vector<std::pair<ClassId, std::uint32_t>>& driven);

  /// A bit for each value of the sort.
  [[nodiscard]] Cases add_cell(const Sort& sort, bool optional, BitKind kind);
  /// It has one value while `owner` holds, and otherwise none.
  [[nodiscard]] Node well_formed(const Cases& cell, Node owner);
  /// The formula, or its negation, where `variables` exist. The first is `self`.
  [[nodiscard]] Node ground(const Formula& formula, std::vector<Referent> variables, bool positive = true);
  /// Each combination of values for these attributes of a class, with the condition that they can be had.
  [[nodiscard]] std::vector<std::pair<Referent, Node>> candidates(
      ClassId type, const std::vector<std::uint32_t>& attributes);
  [[nodiscard]] std::string value_text(const Sort& sort, Value value) const;
  [[nodiscard]] std::string instance_name(ClassId type, std::size_t slot) const;

  const Requirements& model;
  Terms terms;
  std::vector<std::vector<Instance>> instances;  ///< by class

 private:
  class Grounder;
};

[[nodiscard]] Node case_of(const Cases& cases, Value value);
[[nodiscard]] std::vector<Node> conditions_of(const Cases& cases);
/// Requires one of Formula::Op's comparisons.
[[nodiscard]] bool compare(Formula::Op op, Value left, Value right);

}  // namespace trawl::tropos
