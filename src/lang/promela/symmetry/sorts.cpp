#include "lang/promela/symmetry/sorts.hpp"

#include <algorithm>

namespace trawl::promela::symmetry {

Sort Sorts::add(unsigned bits) {
  nodes_.push_back({.bits = std::min(bits, 8U)});
  return {static_cast<Id>(nodes_.size() - 1)};
}

Sort Sorts::find(Sort sort) const {
  while (nodes_[sort.node].parent.node != none) {
    const Sort parent = nodes_[sort.node].parent;
    sort = {parent.node, sort.offset + parent.offset};
  }
  return sort;
}

void Sorts::unify(Sort a, Sort b, const Place* place) {
  if (a.node == none || b.node == none) return freeze(a.node == none ? b : a, {place, obstacle::computed});
  a = find(a);
  b = find(b);
  if (a.node == b.node) {
    if (a.offset != b.offset) freeze(a, {place, obstacle::counting});
    return;
  }
  if (nodes_[a.node].size > nodes_[b.node].size) std::swap(a, b);
  Node& small = nodes_[a.node];
  Node& large = nodes_[b.node];
  small.parent = {b.node, b.offset - a.offset};
  large.size += small.size;
  large.bits = std::min(large.bits, small.bits);
  large.obstacle = std::min(large.obstacle, small.obstacle);
}

void Sorts::freeze(Sort sort, Obstacle why) {
  if (sort.node == none || why_frozen(sort) != nullptr) return;
  nodes_[find(sort).node].obstacle = static_cast<Id>(obstacles_.size());
  obstacles_.push_back(why);
}

const Obstacle* Sorts::why_frozen(Sort sort) const {
  const Id id = nodes_[find(sort).node].obstacle;
  return id == none ? nullptr : &obstacles_[id];
}

std::int64_t Swap::apply(const Sorts& sorts, Sort sort, std::int64_t value) const {
  sort = sorts.find(sort);
  const auto moved = pairs.find(sort.node);
  if (moved == pairs.end()) return value;
  const std::int64_t modulus = sorts.modulus(sort);
  for (const auto& [a, b] : moved->second) {
    if ((value - sort.offset - a) % modulus == 0) return value + b - a;
    if ((value - sort.offset - b) % modulus == 0) return value + a - b;
  }
  return value;
}

}  // namespace trawl::promela::symmetry
