#include "logic/connectives.hpp"

#include <algorithm>
#include <array>
#include <cassert>

namespace trawl::logic {
namespace {

/// An operator's symbol comes before its words.
constexpr std::array<Connective, 19> connectives{{
    {"!", Op::negation, 0},
    {"[]", Op::always, 0},
    {"always", Op::always, 0},
    {"<>", Op::eventually, 0},
    {"eventually", Op::eventually, 0},
    {"X", Op::next, 0},
    {"->", Op::implication, 1},
    {"implies", Op::implication, 1},
    {"<->", Op::equivalence, 1},
    {"equivalent", Op::equivalence, 1},
    {"||", Op::disjunction, 2},
    {"&&", Op::conjunction, 3},
    {"U", Op::until, 4},
    {"until", Op::until, 4},
    {"stronguntil", Op::until, 4},
    {"W", Op::weak_until, 4},
    {"weakuntil", Op::weak_until, 4},
    {"V", Op::release, 4},
    {"release", Op::release, 4},
}};

}  // namespace

const Connective* find_connective(std::string_view spelling) {
  const auto* const found = std::ranges::find(connectives, spelling, &Connective::spelling);
  return found == connectives.end() ? nullptr : found;
}

std::string_view symbol_of(Op op) {
  const auto* const found = std::ranges::find(connectives, op, &Connective::op);
  assert(found != connectives.end());
  return found->spelling;
}

}  // namespace trawl::logic
