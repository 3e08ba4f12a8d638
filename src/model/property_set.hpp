#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/token_cursor.hpp"
#include "model/specification.hpp"

namespace trawl {

/// A formula, or for an invariant or a condition `always` of its atom. Throws InputError, also for a claim.
[[nodiscard]] Property read_outside(const OutsideText& outside, const LexerRules& rules,
                                    const std::function<logic::Formula(TokenCursor&)>& read_formula,
                                    const std::function<AtomId(TokenCursor&)>& read_atom);

/// Formulas and conditions in SPIN's notation, for a language that supplies only their leaves: the tests of
/// one state, such as `done(seller)` or `x < 3`. It answers a Specification's questions about them.
class PropertySet {
 public:
  /// Reads one leaf, or fails. Returns a number of the language's choice, which holds() hands back.
  using LeafReader = std::function<std::uint32_t(TokenCursor&)>;
  /// What the language's LexerRules must have among their symbols.
  [[nodiscard]] static std::vector<std::string_view> symbols() {
    return {"<->", "->", "&&", "||", "[]", "<>"};
  }

  /// Both stop at the first token that cannot go on, and throw InputError.
  [[nodiscard]] logic::Formula read_formula(TokenCursor& cursor, const LeafReader& read_leaf);
  [[nodiscard]] AtomId read_condition(TokenCursor& cursor, const LeafReader& read_leaf);

  void add(Property property) { properties_.push_back(std::move(property)); }
  /// What the command line brings. The tokens last only while `read_leaf` runs.
  void add(const OutsideText& outside, const LexerRules& rules, const LeafReader& read_leaf);

  [[nodiscard]] const std::vector<Property>& properties() const noexcept { return properties_; }
  [[nodiscard]] const std::vector<std::string>& atoms() const noexcept { return texts_; }
  [[nodiscard]] std::optional<AtomId> named_atom(const std::string& name) const;

  /// `leaf_holds(number)` says whether a leaf is true of the state in question.
  [[nodiscard]] bool holds(AtomId atom, const std::function<bool(std::uint32_t)>& leaf_holds) const;

 private:
  AtomId atom_for(std::string text, logic::Formula over_leaves);

  std::vector<Property> properties_;
  std::vector<std::string> texts_;
  std::vector<logic::Formula> conditions_;  ///< by AtomId
  std::map<std::string, AtomId> by_text_;
  std::map<std::string, AtomId> by_name_;
};

}  // namespace trawl
