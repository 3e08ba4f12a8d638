// Each round fills the next stretch of every rank's block. An edge is found where its target is stored and
// learns that number there, goes to where its source is stored to learn the other, and then to the block.

#include "engine/passes/numbered_graph.hpp"

#include <bit>
#include <numeric>

#include "engine/passes/mail.hpp"

namespace trawl::engine {
namespace {

/// The edges of a round should stay in the caches.
constexpr std::uint64_t edges_per_round_and_thread = 1 << 14;

class GraphRecorder {
 public:
  GraphRecorder(Workspace& work, StateSpace& space, const Numbering& numbering, NumberedGraph& graph)
      : work_(work),
        space_(space),
        numbers_(numbering.numbers),
        graph_(graph),
        has_edge_(work.array<bool>(space.size())),
        found_(space.threads()),
        back_to_source_(work.exchange),
        on_to_block_(work.exchange) {}

  std::unique_ptr<EdgeTable> record() {
    table_ = EdgeTable::create(work_.budget(), graph_.slots(), work_.ranks > 1, graph_.edges);
    work_.require_memory(table_ != nullptr);
    const std::uint64_t degree = graph_.edges / std::max<std::uint64_t>(graph_.nodes(), 1) + 1;
    const std::uint64_t threads = work_.exchange.reduce(space_.threads(), Reduce::least);
    const auto shift = static_cast<unsigned>(std::bit_width(edges_per_round_and_thread * threads / degree));

    // A counting sort keeps the ids of each round in rising order, in which any store reads them fastest.
    const auto round_of = [&](StateId id) { return slot_in_block(numbers_[id]) >> shift; };
    const std::uint64_t states = space_.size();
    const std::uint64_t rounds = (graph_.size() >> shift) + 1;
    std::vector<std::size_t> places(rounds + 2);
    for (StateId id = 0; id < states; ++id) ++places[round_of(id) + 2];
    std::partial_sum(places.begin(), places.end(), places.begin());
    const SideArray<StateId> sources = work_.array<StateId>(states);
    for (StateId id = 0; id < states; ++id) sources[places[round_of(id) + 1]++] = id;

    for (std::uint64_t round = 0; work_.go_on(round < rounds); ++round) {
      expand(sources.values().subspan(places[round], places[round + 1] - places[round]));
      work_.require_memory(file(std::min<std::uint64_t>((round + 1) << shift, graph_.slots())));
    }
    for (StateId id = 0; id < states; ++id)
      if (!has_edge_[id]) graph_.without_edges.push_back(id);
    return std::move(table_);
  }

 private:
  /// `source` is a StateId at first, and in the end a slot.
  struct Found {
    std::uint64_t marks;
    NodeNumber target;
    std::uint32_t source;
    std::uint32_t source_rank;  ///< where the source is stored, and whose words the marks speak of
  };

  [[nodiscard]] std::uint64_t slot_in_block(NodeNumber node) const {
    return node - graph_.node_on(graph_.owner(node), 0);
  }

  void expand(std::span<const StateId> sources) {
    const Stop stop = space_.visit_edges(sources, [&](unsigned worker, std::span<const NumberedEdge> edges) {
      for (const NumberedEdge& edge : edges)
        found_[worker].value.push_back({edge.marks, numbers_[edge.target],
                                        static_cast<std::uint32_t>(edge.source),
                                        static_cast<std::uint32_t>(edge.source_rank)});
    });
    if (stop != Stop::none) throw CutShort{stop};

    const auto pass_on = [&](std::size_t /*sender*/, Found edge) {
      has_edge_[edge.source] = true;
      const NodeNumber source = numbers_[edge.source];
      const std::size_t owner = graph_.owner(source);
      edge.source = static_cast<std::uint32_t>(source - graph_.node_on(owner, 0));
      owner == work_.rank ? arrived_.push_back(edge) : on_to_block_.send(owner, edge);
    };
    for (auto& own : found_) {
      for (const Found& edge : own.value)
        edge.source_rank == work_.rank ? pass_on(0, edge) : back_to_source_.send(edge.source_rank, edge);
      own.value.clear();
    }
    back_to_source_.deliver(pass_on);
    on_to_block_.deliver([&](std::size_t /*sender*/, const Found& edge) { arrived_.push_back(edge); });
  }

  /// Puts the edges of the slots before `end` in the table. False without memory.
  bool file(std::uint64_t end) {
    std::vector<std::size_t> places(end - filed_ + 2);
    for (const Found& edge : arrived_) ++places[edge.source - filed_ + 2];
    std::partial_sum(places.begin(), places.end(), places.begin());
    if (sorted_.size() < arrived_.size()) sorted_.resize(arrived_.size());
    for (const Found& edge : arrived_) sorted_[places[edge.source - filed_ + 1]++] = edge;
    arrived_.clear();

    const std::uint64_t first = table_->first(filed_);
    std::uint64_t label_bits = 0;
    for (std::size_t i = 0; filed_ < end; ++i) {
      label_bits |= relabel(std::span(sorted_).subspan(places[i], places[i + 1] - places[i]));
      table_->first(++filed_) = first + places[i + 1];
    }
    if (word_overflow_ || !table_->reserve(first + places.back(), label_bits)) return false;
    for (std::size_t i = 0; i < places.back(); ++i) {
      const Found& edge = sorted_[i];
      const std::size_t owner = graph_.owner(edge.target);
      table_->set(first + i, static_cast<std::uint32_t>(owner),
                  static_cast<EdgeTable::Node>(edge.target - graph_.node_on(owner, 0)), edge.marks);
    }
    return true;
  }

  /// Orders one node's edges, and replaces their marks by Arc::label(). Returns the bits that those have.
  std::uint64_t relabel(std::span<Found> edges) {
    if (!std::ranges::is_sorted(edges, {}, &Found::marks)) std::ranges::sort(edges, {}, &Found::marks);
    std::uint64_t bits = 0;
    bool has_failed = false;
    for (std::uint32_t index = 0; index < edges.size(); ++index) {
      Found& edge = edges[index];
      const EdgeMark mark = EdgeMark::decode(edge.marks);
      const std::uint64_t word =
          mark.word == 0 ? 0 : std::uint64_t{mark.word} * work_.ranks + edge.source_rank;
      word_overflow_ |= word > UINT32_MAX;
      const Arc arc{edge.target, static_cast<std::uint32_t>(word), mark.is_choice ? mark.order : index};
      if (mark.fails_assertion && !std::exchange(has_failed, true))
        graph_.failures.push_back({graph_.node(edge.source), arc});
      bits |= edge.marks = arc.label();
    }
    return bits;
  }

  Workspace& work_;
  StateSpace& space_;
  const SideArray<NodeNumber>& numbers_;
  NumberedGraph& graph_;
  SideArray<bool> has_edge_;
  std::vector<WorkerOwn<std::vector<Found>>> found_;
  Outbox<Found> back_to_source_, on_to_block_;
  std::vector<Found> arrived_, sorted_;
  std::unique_ptr<EdgeTable> table_;
  std::uint64_t filed_ = 0;
  bool word_overflow_ = false;
};

}  // namespace

std::size_t Adjacency::find(std::size_t slot, std::uint32_t choice) const {
  // The choice is the index, unless edges without a target come before it.
  std::size_t number = first(slot) + std::min<std::size_t>(choice, degree(slot) - 1);
  while (table_->label(number) >> 32 != choice) --number;
  return number;
}

Adjacency Adjacency::reversed(Workspace& work) const {
  std::unique_ptr<EdgeTable> turned = table_->reversed(work.exchange);
  if (!turned) throw CutShort{Stop::memory_limit};
  return {std::move(turned), blocks_};
}

NumberedGraph record_graph(Workspace& work, StateSpace& space, const LabelledModel& model,
                           const Numbering& numbering, std::uint64_t edges) {
  work.require_memory(space.size() <= EdgeTable::most_nodes);
  NumberedGraph graph{{numbering.level_starts.back(), work.rank, work.ranks}, numbering.level_starts, edges};
  graph.out = {GraphRecorder(work, space, numbering, graph).record(), graph};
  if (sum(work.exchange, graph.out.size()) != edges)
    throw std::logic_error("the states have other edges than the search has counted");

  std::vector<std::vector<Word>> by_rank = gather(work.exchange, model.words());
  for (const std::vector<Word>& own : by_rank)
    graph.words.resize(std::max(graph.words.size(), own.size() * work.ranks));
  for (std::size_t rank = 0; rank < work.ranks; ++rank)
    for (std::size_t number = 0; number < by_rank[rank].size(); ++number)
      graph.words[number * work.ranks + rank] = std::move(by_rank[rank][number]);
  return graph;
}

}  // namespace trawl::engine
