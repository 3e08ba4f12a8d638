#pragma once

#include <array>
#include <vector>

#include "model/product_layout.hpp"

namespace trawl {

/// Works out what a Product's automaton does in a state. One per thread.
class AutomatonReader {
 public:
  /// What the automaton does on one letter.
  struct Reading {
    struct Move {
      std::uint32_t target;
      std::uint64_t marks;
    };
    std::uint32_t state = ~std::uint32_t{0};
    std::uint64_t letter = 0;
    /// If not zero, the flag of the only edge.
    std::uint16_t failure = 0;
    std::vector<Move> moves;
  };

  AutomatonReader(const Product::Layout& layout, Stepper& system);

  /// Lasts until the next call.
  [[nodiscard]] const Reading& read(StateView state);
  /// For each watched condition whether it was false and whether true; last, whether the automaton blocked.
  [[nodiscard]] const std::vector<std::uint8_t>& seen() const { return seen_; }

 private:
  /// Few pairs of a state and a letter occur, so a small cache has nearly all.
  static constexpr unsigned remembered_bits = 8;

  void read_letter(std::uint32_t from, Reading& reading);

  const Product::Layout& layout_;
  Stepper& system_;
  std::vector<std::uint64_t> letter_;
  std::array<Reading, std::size_t{1} << remembered_bits> readings_;
  std::vector<std::uint8_t> seen_;
};

}  // namespace trawl
