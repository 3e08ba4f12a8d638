#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "lang/promela/ir/expr.hpp"
#include "lang/promela/symmetry/obstacle.hpp"

namespace trawl::promela::symmetry {

/// How a permutation of the processes acts on a value: as on `node`, for values that are `offset` greater.
struct Sort {
  /// None for a value that is computed, and so must stay as it is.
  Id node = none;
  std::int64_t offset = 0;

  friend bool operator==(const Sort&, const Sort&) = default;
  friend bool operator<(const Sort& a, const Sort& b) {
    return a.node != b.node ? a.node < b.node : a.offset < b.offset;
  }
};

/// Sorts that must be permuted alike form a class. This is union-find, with the offsets as weights.
class Sorts {
 public:
  /// For a value that is kept in so many bits.
  [[nodiscard]] Sort add(unsigned bits = 32);
  void unify(Sort a, Sort b, const Place* place);
  /// No permutation may move a value of this class.
  void freeze(Sort sort, Obstacle why);

  /// The same sort in terms of its class's root.
  [[nodiscard]] Sort find(Sort sort) const;
  [[nodiscard]] const Obstacle* why_frozen(Sort sort) const;
  /// A permutation looks at the values of a class modulo this power of two, which is at most 256 and fits
  /// wherever they are kept. So it commutes with truncation, and changes only a value's lowest byte.
  [[nodiscard]] std::int64_t modulus(Sort sort) const {
    return std::int64_t{1} << nodes_[find(sort).node].bits;
  }

 private:
  struct Node {
    Sort parent;
    Id size = 1;
    unsigned bits = 8;
    Id obstacle = none;  ///< the first that was met
  };
  std::vector<Node> nodes_;
  std::vector<Obstacle> obstacles_;
};

/// What exchanging two processes does to values: by the root of each class, the pairs that change places.
struct Swap {
  using Pair = std::pair<std::int64_t, std::int64_t>;
  std::map<Id, std::vector<Pair>> pairs;

  [[nodiscard]] std::int64_t apply(const Sorts& sorts, Sort sort, std::int64_t value) const;
};

}  // namespace trawl::promela::symmetry
