#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "lang/promela/ir/expr.hpp"

namespace trawl::promela::symmetry {

/// How a permutation of the members acts on the bytes of a state that has all its processes. Members are
/// numbered through all sets. A permutation gives each its new position within its own set.
struct Action {
  using Member = std::uint8_t;
  /// There are at most 255 processes, so no member has this number. Its position is always 0.
  static constexpr Member nobody = 255;
  using Positions = std::array<std::uint8_t, 256>;

  /// Neighbouring bytes that belong to one member and hold no index. Most do, so they are read and written as
  /// words, and a state needs that much slack.
  using Word = std::uint32_t;
  struct Column {
    std::uint32_t first_word = 0;  ///< in `words`, which has an offset for each member of the set
    Word mask = 0;
    std::uint64_t weight = 0;  ///< for hashing
  };

  struct Set {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
    std::vector<Column> columns;
  };

  /// Copies the word at `words[first_word + the old position of the member that comes to `place`]`. Bytes
  /// beyond the column's are overwritten by the next copy.
  struct Copy {
    std::uint32_t target = 0;
    std::uint32_t first_word = 0;
    Member place = nobody;
  };

  /// A processor that may not guess whether a load follows a store to its address waits for every store's
  /// address. So the loads of so many copies come before their stores.
  static constexpr std::size_t copies_per_batch = 8;

  /// What a byte's value becomes: `images[row + position of member]`.
  struct Meaning {
    std::uint32_t row = 0;
    Member member = nobody;
  };

  /// Says whether a byte holds anything: a dead local and a vacant message are zero, which is no index. It
  /// does if `tables[table + the value at the offset]` is 1.
  struct Gate {
    std::uint32_t offset = 0;
    Scalar scalar = byte_scalar;
    std::uint32_t table = 0;
  };

  /// A byte that holds an index, or that belongs to two members.
  struct Cell {
    std::uint32_t offset = 0;
    std::array<Member, 2> owners{nobody, nobody};
    /// It moves to `places[first_place + stride * position of one owner + position of the other]`.
    std::uint32_t first_place = 0;
    std::uint32_t stride = 0;
    std::uint32_t renaming = 0;  ///< where its 256 `meanings` start; those from 0 change nothing
    Gate gate;
    std::uint64_t weight = 0;  ///< the same for all cells that can change places
  };

  std::uint32_t state_size = 0;
  std::uint32_t members = 0;
  std::vector<Set> sets;
  std::vector<std::uint32_t> words;
  std::vector<Copy> copies;  ///< by ascending target; a whole number of batches
  std::vector<Cell> cells;
  /// For the last so many cells, the offset and the index of the owner. They mostly hold that, like a copy of
  /// `_pid`, and while all do they stay as they are.
  std::vector<std::pair<std::uint32_t, std::byte>> own_indices;
  std::vector<std::uint32_t> places;
  std::vector<Meaning> meanings;
  std::vector<std::uint8_t> images;
  /// It starts with ones for any value of a byte.
  std::vector<std::uint8_t> tables = std::vector<std::uint8_t>(256, 1);
};

/// The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t bits) noexcept {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace trawl::promela::symmetry
