#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/column_program.hpp"

namespace trawl::engine {

enum class VectorWidth : std::uint8_t { portable, avx2, avx512 };

/// The widest that this processor has.
[[nodiscard]] VectorWidth widest_vectors();

/// Runs ColumnCode on a block of values at a time. A register is a column with a value for each of them.
class ColumnMachine {
 public:
  /// Enough to spread the cost of turning to the next operation, and few enough for the first cache.
  static constexpr std::size_t lanes = 128;
  using Register = std::uint32_t;

  explicit ColumnMachine(VectorWidth width = widest_vectors()) : width_(width) {}

  /// Takes what the results need of the code, and returns their registers. No lookup may pass its table's
  /// end.
  std::vector<Register> load(const ColumnCode& code, std::size_t inputs,
                             std::vector<std::vector<std::int32_t>> tables,
                             std::span<const ColumnCode::Value> results);

  /// For each lane, in the time of one vector operation.
  [[nodiscard]] std::size_t cost() const;
  [[nodiscard]] std::size_t bytes() const;

  [[nodiscard]] std::uint32_t* input(std::size_t which) { return registers_[which].values.data(); }
  /// Computes the first `count` lanes at least.
  void run(std::size_t count);
  [[nodiscard]] const std::uint32_t* column(Register which) const { return registers_[which].values.data(); }

  struct alignas(64) Column {
    std::array<std::uint32_t, lanes> values;
  };
  struct Operation {
    ColumnOp op;
    Register to;
    Register a;
    Register b;
    Register c;
    const std::int32_t* table;
    /// For a shift by a constant, which every processor has in vectors: that constant. Otherwise negative.
    std::int32_t distance;
  };

 private:
  VectorWidth width_;
  std::vector<Operation> operations_;
  std::vector<Column> registers_;
  std::vector<std::vector<std::int32_t>> tables_;
};

}  // namespace trawl::engine
