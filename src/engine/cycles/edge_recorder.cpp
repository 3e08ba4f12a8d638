#include "engine/cycles/edge_recorder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "engine/cycles/mail.hpp"

namespace trawl::engine {
namespace {

/// Sources are taken in blocks with about this many edges for each thread, which then stay in its cache.
constexpr std::uint64_t edges_per_worker = std::uint64_t{1} << 15;

/// An edge. It travels to its target's rank to learn the target's number, and back.
struct Found {
  std::uint64_t lacking;
  EdgeTable::Node source;
  std::uint32_t index;  ///< among its source's edges
  std::uint32_t rank;   ///< the source's
  std::uint32_t target_rank;
  EdgeTable::Node target;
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

  /// Leaves each source's number of edges in first(source + 1).
  Stop expand(std::span<const StateId> block) {
    const auto depart = [this](unsigned worker, const Departure& departure, std::byte* payload) {
      // One worker expands a source, so its count needs no atomic operation.
      const Found edge{.lacking = acceptance_ & ~departure.edge.marks,
                       .source = static_cast<EdgeTable::Node>(departure.source),
                       .index = static_cast<std::uint32_t>(table_.first(departure.source + 1)++),
                       .rank = rank_};
      lacking_[worker].value |= edge.lacking;
      std::memcpy(payload, &edge, outward_bytes);
      return true;
    };
    const auto arrive = [this](unsigned worker, StateId target, const std::byte* payload) {
      Found edge{.target_rank = rank_, .target = static_cast<EdgeTable::Node>(target)};
      std::memcpy(static_cast<void*>(&edge), payload, outward_bytes);
      (edge.rank == rank_ ? found_ : replies_)[worker].value.push_back(edge);
    };
    const Stop stop = space_.pass(block, {.payload_size = outward_bytes, .depart = depart, .arrive = arrive});
    if (several_ranks_) {
      std::size_t next = 0;
      for (const Found& edge : deliver(space_.exchange(), replies_))
        found_[next++ / 1024 % found_.size()].value.push_back(edge);
    }
    return stop;
  }

  /// Puts the edges of the nodes before `end` in their places. False without memory.
  bool file(std::uint64_t end) {
    const std::uint64_t before = edges();
    for (; filed_ < end; ++filed_) table_.first(filed_ + 1) += table_.first(filed_);
    if (!table_.reserve(edges(), lacking())) return false;
    std::uint64_t arrived = 0;
    for (const auto& found : found_) arrived += found.value.size();
    // Only C code with data outside the state can lead to a state that the search has not stored.
    for (std::uint64_t edge = before; arrived != edges() - before && edge < edges(); ++edge) {
      place(edge, {.target_rank = rank_, .target = table_.nodes()});
    }
    const auto place_all = [this](unsigned /*worker*/, std::uint64_t index) {
      for (const Found& edge : found_[index].value) place(table_.first(edge.source) + edge.index, edge);
      found_[index].value.clear();
    };
    if (arrived > 0) space_.for_tasks(found_.size(), place_all);
    return true;
  }

  [[nodiscard]] std::uint64_t edges() const { return table_.first(filed_); }
  [[nodiscard]] std::uint64_t lacking() const {
    std::uint64_t sets = 0;
    for (const auto& own : lacking_) sets |= own.value;
    return sets;
  }

 private:
  static constexpr std::size_t outward_bytes = offsetof(Found, target_rank);

  void place(std::uint64_t at, const Found& edge) const {
    table_.target(at) = edge.target;
    table_.set_lacking(at, edge.lacking);
    if (several_ranks_) table_.rank(at) = edge.target_rank;
  }

  StateSpace& space_;
  EdgeTable& table_;
  std::uint64_t acceptance_;
  std::uint32_t rank_;
  bool several_ranks_;
  std::vector<WorkerOwn<std::vector<Found>>> found_;
  std::vector<WorkerOwn<std::vector<Found>>> replies_;
  std::vector<WorkerOwn<std::uint64_t>> lacking_;
  std::uint64_t filed_ = 0;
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
