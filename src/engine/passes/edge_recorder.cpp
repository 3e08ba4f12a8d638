#include "engine/passes/edge_recorder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "engine/passes/mail.hpp"

namespace trawl::engine {
namespace {

/// Sources are taken in blocks with about this many edges for each thread, which then stay in its cache.
constexpr std::uint64_t edges_per_worker = std::uint64_t{1} << 15;

/// An edge that has been to its target's rank, to learn the target's number.
struct Found {
  std::uint64_t lacking;
  EdgeTable::Node source;
  EdgeTable::Node target;
  std::uint32_t rank;  ///< the source's
  std::uint32_t target_rank;
};

class Recorder {
 public:
  Recorder(StateSpace& space, EdgeTable& table, std::uint64_t acceptance)
      : space_(space),
        table_(table),
        acceptance_(acceptance),
        rank_(static_cast<std::uint32_t>(space.exchange().rank())),
        several_ranks_(space.exchange().size() > 1),
        found_(space.threads()),
        replies_(space.threads()),
        lacking_(space.threads()) {}

  Stop expand(std::span<const StateId> block) {
    const Stop stop = space_.visit_edges(block, [this](unsigned worker, std::span<const NumberedEdge> edges) {
      std::uint64_t lacking = 0;
      for (const NumberedEdge& edge : edges) {
        const Found found{acceptance_ & ~edge.marks, static_cast<EdgeTable::Node>(edge.source),
                          static_cast<EdgeTable::Node>(edge.target),
                          static_cast<std::uint32_t>(edge.source_rank), rank_};
        lacking |= found.lacking;
        (found.rank == rank_ ? found_ : replies_)[worker].value.push_back(found);
      }
      lacking_[worker].value |= lacking;
    });
    if (!several_ranks_) return stop;
    for (const Found& edge : deliver(space_.exchange(), replies_)) {
      lacking_[0].value |= edge.lacking;
      found_[0].value.push_back(edge);
    }
    return stop;
  }

  /// Puts the edges of the nodes before `end` in their places, by a counting sort. False without memory.
  bool file(std::uint64_t end) {
    // On one rank, a source's edges are all with the thread that expanded it. On several, all threads hear of
    // any.
    const auto for_each_list = [&](const auto& body) {
      if (!several_ranks_)
        return space_.for_tasks(found_.size(), [&](unsigned, std::uint64_t i) { body(found_[i].value); });
      for (auto& found : found_) body(found.value);
    };
    for_each_list([&](const std::vector<Found>& list) {
      for (const Found& edge : list) ++table_.first(edge.source + 1);
    });
    // Each node's count gives way to its first place, which moves on to its end as the edges are placed.
    for (; filed_ < end; ++filed_) {
      const std::uint64_t count = std::exchange(table_.first(filed_ + 1), edges_);
      edges_ += count;
    }
    if (!table_.reserve(edges_, lacking())) return false;
    for_each_list([&](std::vector<Found>& list) {
      for (const Found& edge : list)
        table_.set(table_.first(edge.source + 1)++, edge.target_rank, edge.target, edge.lacking);
      list.clear();
    });
    return true;
  }

  [[nodiscard]] std::uint64_t edges() const { return edges_; }
  [[nodiscard]] std::uint64_t lacking() const {
    std::uint64_t sets = 0;
    for (const auto& own : lacking_) sets |= own.value;
    return sets;
  }

 private:
  StateSpace& space_;
  EdgeTable& table_;
  std::uint64_t acceptance_;
  std::uint32_t rank_;
  bool several_ranks_;
  std::vector<WorkerOwn<std::vector<Found>>> found_;
  std::vector<WorkerOwn<std::vector<Found>>> replies_;
  std::vector<WorkerOwn<std::uint64_t>> lacking_;
  std::uint64_t filed_ = 0;
  std::uint64_t edges_ = 0;
};

}  // namespace

RecordedEdges record_edges(StateSpace& space, std::span<const StateId> sources, std::uint64_t acceptance) {
  Exchange& exchange = space.exchange();
  std::unique_ptr<EdgeTable> table = EdgeTable::create(space.budget(), space.size(), exchange.size() > 1);
  if (exchange.any(!table)) return {};
  Recorder recorder(space, *table, acceptance);
  for (std::size_t block_size = 256;;) {
    const auto block = sources.first(std::min(block_size, sources.size()));
    sources = sources.subspan(block.size());
    if (const Stop stop = recorder.expand(block); stop != Stop::none) return {.stop = stop};
    const std::uint64_t before = recorder.edges();
    const bool fits = recorder.file(sources.empty() ? space.size() + 1 : sources.front());
    std::array<std::uint64_t, 2> news{fits ? 0U : 1U, sources.size()};
    exchange.all_reduce(news, Reduce::greatest);
    if (news[0] != 0) return {};
    if (news[1] == 0) return {.table = std::move(table), .lacking = recorder.lacking()};
    const bool small =
        std::max<std::uint64_t>(recorder.edges() - before, block_size) < edges_per_worker * space.threads();
    block_size = small ? 2 * block_size : block_size * 3 / 4 + 1;
  }
}

}  // namespace trawl::engine
