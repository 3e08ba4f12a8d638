#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lang/contract/contract.hpp"

namespace trawl::contract {

/// How the latest instances ended, in a word each: 61 bits of the key's hash, and the ending. There are two
/// generations, and the older is forgotten when the newer is full.
class EndedInstances {
 public:
  explicit EndedInstances(std::uint64_t at_least) : generation_size_(at_least) {}

  [[nodiscard]] Ending find(std::uint64_t hash) const {
    for (const Table& table : tables_)
      if (const std::uint64_t word = table.empty() ? 0 : table[place(table, hash)]; word != 0)
        return static_cast<Ending>(word & ending_bits);
    return Ending::running;
  }

  /// Ending::running makes the key new again.
  void set(std::uint64_t hash, Ending ending) {
    Table& table = tables_[0];
    if (count_ == generation_size_) {
      has_forgotten_ = !tables_[1].empty();
      std::swap(table, tables_[1]);
      table.assign(tables_[1].size(), 0);
      count_ = 0;
    }
    if (4 * ++count_ > 3 * table.size()) {
      Table larger(2 * table.size() + 64);
      for (const std::uint64_t word : table)
        if (word != 0) larger[place(larger, word)] = word;
      table = std::move(larger);
    }
    table[place(table, hash)] = tag(hash) | static_cast<std::uint64_t>(ending);
  }

  void clear() { *this = EndedInstances(generation_size_); }
  [[nodiscard]] bool has_forgotten() const { return has_forgotten_; }

 private:
  using Table = std::vector<std::uint64_t>;
  static constexpr std::uint64_t ending_bits = 7;

  static std::uint64_t tag(std::uint64_t hash) {
    return (hash & ~ending_bits) == 0 ? ending_bits + 1 : hash & ~ending_bits;
  }
  static std::size_t place(const Table& table, std::uint64_t hash) {
    std::size_t at = tag(hash) / (ending_bits + 1) % table.size();
    while (table[at] != 0 && tag(table[at]) != tag(hash)) at = (at + 1) % table.size();
    return at;
  }

  std::array<Table, 2> tables_;
  std::uint64_t generation_size_;
  std::uint64_t count_ = 0;
  bool has_forgotten_ = false;
};

}  // namespace trawl::contract
