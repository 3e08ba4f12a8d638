#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trawl/model.hpp"

namespace trawl {

/// A Canonicaliser, taken apart, so that a search can remember the parts as it does steps.
///
/// A permutation moves *members* within their sets, and members are numbered through all sets. A state falls
/// into *pieces*, each of which concerns at most one member at a time. If every piece has a share, the
/// representative is made as follows.
///
/// 1. Add up the weights of each member's shares, and clear the lowest eight bits of the sum.
/// 2. Sort each set by these sums, and by number where they are equal. That gives each member a position.
/// 3. Replace the bytes that each piece moves by its image for the position of its member.
class FactoredSymmetry {
 public:
  struct Piece {
    std::vector<std::uint32_t> moved;  ///< offsets that no other piece moves
    std::vector<std::uint32_t> read;   ///< further ones on which it depends
  };
  struct Share {
    std::optional<std::uint32_t> member;  ///< without one, the position is 0
    std::uint64_t weight = 0;
  };
  struct PlacedByte {
    std::uint32_t offset;
    std::uint8_t value;
  };

  virtual ~FactoredSymmetry() = default;

  [[nodiscard]] virtual std::vector<std::uint32_t> set_sizes() const = 0;
  [[nodiscard]] virtual const std::vector<Piece>& pieces() const = 0;

  // These depend only on the state's length and on the piece's bytes.

  [[nodiscard]] virtual std::optional<Share> share(StateView state, std::size_t piece) const = 0;
  [[nodiscard]] virtual std::vector<PlacedByte> image(StateView state, std::size_t piece,
                                                      std::uint32_t position) const = 0;
};

/// One thread's way from a state to the representative of its orbit.
class Canonicaliser {
 public:
  virtual ~Canonicaliser() = default;
  /// The same bytes for all states of an orbit, on every rank. They last until the next call, or are `state`,
  /// which needs Successors::slack.
  [[nodiscard]] virtual StateView representative(StateView state) = 0;
  /// Null if it cannot be taken apart.
  [[nodiscard]] virtual const FactoredSymmetry* factored() { return nullptr; }
};

}  // namespace trawl
