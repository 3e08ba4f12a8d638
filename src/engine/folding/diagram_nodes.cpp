#include "engine/folding/diagram_nodes.hpp"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace trawl::engine {
namespace {

constexpr std::uint64_t most_node_words = std::uint64_t{1} << 32;
/// Large enough that threads seldom meet at the counter.
constexpr std::uint64_t node_words_per_block = 1024;
constexpr unsigned recent_node_bits = 15;
constexpr std::size_t most_shards_per_layer = 64;
constexpr std::size_t fewest_shard_slots = 16;

}  // namespace

DiagramNodes::DiagramNodes(MemoryBudget& budget, unsigned threads)
    : budget_(budget),
      shards_per_layer_(std::min<std::size_t>(most_shards_per_layer, std::bit_ceil(8 * threads))),
      words_(budget, std::min(budget.total(), most_node_words * sizeof(std::uint32_t)),
             Region::Pages::huge_if_vast),
      makers_(threads) {
  failed_ = !words_.grow_to(node_words_per_block * sizeof(std::uint32_t));
}

DiagramNodes::~DiagramNodes() { seal(); }

void DiagramNodes::seal() {
  shards_.clear();
  makers_.clear();
  budget_.give_back(table_bytes_.exchange(0, std::memory_order_relaxed));
  // The budget counts on the system having that memory again.
  malloc_trim(0);
}

void DiagramNodes::set_layers(std::size_t layers) {
  while (shards_.size() < layers * shards_per_layer_) shards_.emplace_back();
}

bool DiagramNodes::equals(NodeRef node, std::span<const std::uint32_t> content) const {
  // The first word that differs comes before the end of a shorter node, since their bitmaps differ.
  const std::uint32_t* held = words() + node;
  for (const std::uint32_t word : content)
    if (*held++ != word) return false;
  return true;
}

NodeRef DiagramNodes::node(unsigned thread, std::size_t layer, std::span<const std::uint32_t> content) {
  std::uint64_t hash = layer;
  for (const std::uint32_t word : content) hash = (std::rotl(hash, 29) + word) * 0x9E3779B97F4A7C15;
  Maker& maker = makers_[thread];
  if (maker.recent.empty()) maker.recent.resize(std::size_t{1} << recent_node_bits);
  const std::uint64_t label = hash << 8 >> 40 << 8 | layer;
  std::uint64_t& recent = maker.recent[hash >> (64 - recent_node_bits)];
  if (recent >> 32 == label && equals(static_cast<NodeRef>(recent), content))
    return static_cast<NodeRef>(recent);

  Shard& shard = shards_[layer * shards_per_layer_ + (hash >> 26 & (shards_per_layer_ - 1))];
  const NodeRef found = find_or_make(maker, shard, static_cast<std::uint32_t>(hash >> 32), content);
  if (found == 0) failed_.store(true, std::memory_order_relaxed);
  recent = found == 0 ? 0 : label << 32 | found;
  return found;
}

NodeRef DiagramNodes::find_or_make(Maker& maker, Shard& shard, std::uint32_t hash,
                                   std::span<const std::uint32_t> content) {
  const std::scoped_lock lock(shard.mutex);
  if (4 * shard.count >= 3 * shard.slots.size() && !grow(shard)) return 0;
  for (std::size_t at = hash;; ++at) {
    std::uint64_t& slot = shard.slots[at & (shard.slots.size() - 1)];
    if (slot == 0) {
      const NodeRef made = write(maker, content);
      if (made != 0) slot = std::uint64_t{hash} << 32 | made;
      ++shard.count;
      return made;
    }
    if (slot >> 32 == hash && equals(static_cast<NodeRef>(slot), content)) return static_cast<NodeRef>(slot);
  }
}

bool DiagramNodes::grow(Shard& shard) {
  const std::size_t slots = std::max(fewest_shard_slots, 2 * shard.slots.size());
  const std::uint64_t more = (slots - shard.slots.size()) * sizeof(std::uint64_t);
  if (!budget_.take(more)) return false;
  table_bytes_.fetch_add(more, std::memory_order_relaxed);
  for (const std::uint64_t slot : std::exchange(shard.slots, std::vector<std::uint64_t>(slots))) {
    if (slot == 0) continue;
    std::size_t at = slot >> 32;
    while (shard.slots[at & (slots - 1)] != 0) ++at;
    shard.slots[at & (slots - 1)] = slot;
  }
  return true;
}

NodeRef DiagramNodes::write(Maker& maker, std::span<const std::uint32_t> content) {
  if (maker.end - maker.next < content.size()) {
    const std::uint64_t block = taken_.fetch_add(node_words_per_block, std::memory_order_relaxed);
    if (!words_.grow_to((block + node_words_per_block + 1) * sizeof(std::uint32_t))) return 0;
    maker.next = block;
    maker.end = block + node_words_per_block;
  }
  std::ranges::copy(content, words() + maker.next);
  return static_cast<NodeRef>(std::exchange(maker.next, maker.next + content.size()));
}

}  // namespace trawl::engine
