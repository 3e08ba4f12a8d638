#pragma once

#include <cstdint>
#include <random>
#include <utility>

#include "logic/formula.hpp"

namespace trawl::testing {

/// A formula with about `size` operators, over the atoms below `atoms`.
inline logic::Formula random_formula(std::mt19937_64& random, std::uint64_t size, std::uint32_t atoms) {
  using enum logic::Op;
  if (size == 0) {
    if (random() % 16 == 0) return {random() % 2 == 0 ? truth : falsity};
    return logic::atom(static_cast<std::uint32_t>(random() % atoms));
  }
  if (random() % 2 == 0) {
    const logic::Op unary[] = {negation, next, eventually, always, eventually, always};
    const logic::Op op = unary[random() % std::size(unary)];
    return logic::apply(op, random_formula(random, size - 1, atoms));
  }
  const logic::Op binary[] = {conjunction, disjunction, conjunction, disjunction, implication,
                              equivalence, until,       weak_until,  release};
  const logic::Op op = binary[random() % std::size(binary)];
  const std::uint64_t left_size = random() % size;
  logic::Formula left = random_formula(random, left_size, atoms);
  return logic::apply(op, std::move(left), random_formula(random, size - 1 - left_size, atoms));
}

}  // namespace trawl::testing
