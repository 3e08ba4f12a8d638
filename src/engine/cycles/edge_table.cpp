#include "engine/cycles/edge_table.hpp"

#include <algorithm>

namespace trawl::engine {
namespace {

/// Bounds the addresses that a table reserves, whatever the memory limit.
constexpr std::uint64_t most_edges_per_table = std::uint64_t{1} << 38;

std::size_t index_bytes(std::uint64_t nodes) { return (nodes + 2) * sizeof(std::uint64_t); }

}  // namespace

EdgeTable::EdgeTable(MemoryBudget& budget, Node nodes, bool with_ranks)
    : budget_(budget),
      nodes_(nodes),
      most_edges_(std::min(budget.left() / sizeof(Node), most_edges_per_table) + 1),
      first_(budget, index_bytes(nodes)),
      targets_(budget, most_edges_ * sizeof(Node)),
      ranks_(with_ranks ? std::make_unique<Region>(budget, most_edges_ * sizeof(std::uint32_t)) : nullptr) {}

std::unique_ptr<EdgeTable> EdgeTable::create(MemoryBudget& budget, std::uint64_t nodes, bool with_ranks) {
  if (nodes > most_nodes) return nullptr;
  std::unique_ptr<EdgeTable> table(new EdgeTable(budget, static_cast<Node>(nodes), with_ranks));
  return table->first_.grow_to(index_bytes(nodes)) ? std::move(table) : nullptr;
}

bool EdgeTable::reserve(std::uint64_t edges, std::uint64_t lacking) {
  if (edges > most_edges_) return false;
  for (; used_bytes_ < lacking_.size() && lacking >> (8 * used_bytes_) != 0; ++used_bytes_) {
    lacking_[used_bytes_] = std::make_unique<Region>(budget_, most_edges_);
  }
  return targets_.grow_to(edges * sizeof(Node)) &&
         (!ranks_ || ranks_->grow_to(edges * sizeof(std::uint32_t))) &&
         std::all_of(lacking_.begin(), lacking_.begin() + used_bytes_,
                     [&](const std::unique_ptr<Region>& bytes) { return bytes->grow_to(edges); });
}

}  // namespace trawl::engine
