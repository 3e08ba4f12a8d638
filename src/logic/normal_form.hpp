#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "logic/conditions.hpp"
#include "logic/formula.hpp"

namespace trawl::logic {

/// Formulas with negation only inside conditions, each stored once and rewritten as it is built. The rules
/// are those of Etessami and Holzmann (2000) and Somenzi and Bloem (2000).
class NormalForm {
 public:
  /// A formula's is greater than those of its parts.
  using Id = std::uint32_t;
  static constexpr Id falsity = 0;
  static constexpr Id truth = 1;

  enum class Kind : std::uint8_t { condition, all, any, next, until, release };

  struct Node {
    Kind kind = Kind::condition;
    Condition condition = no_letter;
    std::vector<Id> operands;
    bool eventual = false;   ///< it equals `<>` of itself
    bool universal = false;  ///< it equals `[]` of itself
  };

  /// The variable for an atom is its index in `atoms`.
  NormalForm(Conditions& conditions, const std::vector<std::uint32_t>& atoms);

  /// Throws InputError past limit::nesting.
  Id add(const Formula& formula) { return convert(formula, 0).positive; }
  [[nodiscard]] const Node& operator[](Id id) const { return nodes_[id]; }
  /// By their shapes alone, so false proves nothing.
  bool implies(Id a, Id b);

 private:
  struct Polarities {
    Id positive;
    Id negative;
  };

  Polarities convert(const Formula& formula, std::size_t depth);
  Id intern(Kind kind, std::vector<Id> operands, Condition condition = no_letter);
  Id condition(Condition letters) { return intern(Kind::condition, {}, letters); }
  Id junction(Kind kind, const std::vector<Id>& operands);
  void gather_modalities(Kind kind, std::vector<Id>& operands);
  void drop_implied(Kind kind, std::vector<Id>& operands);
  Id next(Id operand);
  /// `kind` is until or release.
  Id binary(Kind kind, Id left, Id right);
  /// `<>` for until, `[]` for release.
  Id unary(Kind kind, Id operand) { return binary(kind, kind == Kind::until ? truth : falsity, operand); }
  [[nodiscard]] bool is_unary(Kind kind, Id id) const;
  bool implies_by_shape(Id a, Id b);

  Conditions& conditions_;
  std::map<std::uint32_t, std::uint32_t> variable_of_;
  std::vector<Node> nodes_;
  std::map<std::tuple<Kind, Condition, std::vector<Id>>, Id> known_;
  std::map<std::pair<Id, Id>, bool> implications_;
};

}  // namespace trawl::logic
