// The nodes of a decision diagram. A node is a bitmap of the digits for which it has a child, and then those
// children. No layer has two equal nodes: each is looked up in that layer's *unique table* before it is made.

#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "engine/common/memory.hpp"

namespace trawl::engine {

/// The position of a node's bitmap. In the lowest layer it is the bitmap itself. Zero is the empty set.
using NodeRef = std::uint32_t;

/// The compiler makes one instruction of this where it may. Elsewhere the usual function would be a call.
[[nodiscard, gnu::always_inline]] inline std::uint32_t count_digits(std::uint32_t bitmap) {
  bitmap -= bitmap >> 1 & 0x55555555;
  bitmap = (bitmap & 0x33333333) + (bitmap >> 2 & 0x33333333);
  return ((bitmap + (bitmap >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

class DiagramNodes {
 public:
  DiagramNodes(MemoryBudget& budget, unsigned threads);
  ~DiagramNodes();

  /// Any NodeRef may be followed by one word more than its node has.
  [[nodiscard]] std::uint32_t* words() const noexcept { return words_.data<std::uint32_t>(); }
  [[nodiscard]] std::uint64_t word_count() const noexcept { return taken_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t bytes() const noexcept {
    return words_.size() + table_bytes_.load(std::memory_order_relaxed);
  }

  /// Only while no thread makes nodes.
  void set_layers(std::size_t layers);
  /// The node with these words, made if it is new. Zero if memory has run out, and then failed() is true.
  [[nodiscard]] NodeRef node(unsigned thread, std::size_t layer, std::span<const std::uint32_t> content);
  [[nodiscard]] bool failed() const noexcept { return failed_.load(std::memory_order_relaxed); }
  /// Frees the unique tables. No node may be made afterwards.
  void seal();

 private:
  /// A part of a layer's unique table. A slot is a node's hash and its NodeRef. The mutex also publishes the
  /// nodes to other threads.
  struct Shard {
    std::mutex mutex;
    std::vector<std::uint64_t> slots;
    std::uint64_t count = 0;
  };
  struct alignas(64) Maker {
    /// The words that this thread has taken and not yet filled.
    std::uint64_t next = 0;
    std::uint64_t end = 0;
    /// The layer and NodeRef of nodes that it met lately. Most nodes come again soon, and need no lock.
    std::vector<std::uint64_t> recent;
  };

  [[nodiscard]] bool equals(NodeRef node, std::span<const std::uint32_t> content) const;
  [[nodiscard]] NodeRef find_or_make(Maker& maker, Shard& shard, std::uint32_t hash,
                                     std::span<const std::uint32_t> content);
  [[nodiscard]] bool grow(Shard& shard);
  [[nodiscard]] NodeRef write(Maker& maker, std::span<const std::uint32_t> content);

  MemoryBudget& budget_;
  const std::size_t shards_per_layer_;
  Region words_;
  std::deque<Shard> shards_;
  std::vector<Maker> makers_;
  // Relaxed: these only hand out places, count, and end loops early.
  alignas(64) std::atomic<std::uint64_t> taken_ = 1;
  std::atomic<std::uint64_t> table_bytes_ = 0;
  std::atomic<bool> failed_ = false;
};

}  // namespace trawl::engine
