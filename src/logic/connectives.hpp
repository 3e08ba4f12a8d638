// The operators of LTL as SPIN writes them. Every reader and printer of that notation looks them up here.

#pragma once

#include <string_view>

#include "logic/formula.hpp"

namespace trawl::logic {

struct Connective {
  std::string_view spelling;
  Op op;
  int level;  ///< how tightly an infix binds, from 1 for `->` to 4 for `U`; 0 for a prefix

  [[nodiscard]] bool is_prefix() const noexcept { return level == 0; }
  [[nodiscard]] bool is_temporal() const noexcept { return op >= Op::next; }
};

/// Null if no operator is spelt so.
[[nodiscard]] const Connective* find_connective(std::string_view spelling);
/// The shortest spelling. Not for constants and atoms.
[[nodiscard]] std::string_view symbol_of(Op op);

}  // namespace trawl::logic
