// Each round fills the next stretch of every rank's block. An edge is found where its target is stored and
// learns that number there, goes to where its source is stored to learn the other, and then to the block.
// There the stretch is cut into *parts*, which the threads sort and write side by side.

#include "engine/passes/numbered_graph.hpp"

#include <bit>

#include "base/counting_sort.hpp"
#include "engine/passes/mail.hpp"

namespace trawl::engine {
namespace {

/// The edges of a round should stay in the caches.
constexpr std::uint64_t edges_per_round_and_thread = 1 << 15;

class GraphRecorder {
 public:
  GraphRecorder(Workspace& work, StateSpace& space, const Numbering& numbering, NumberedGraph& graph)
      : work_(work),
        space_(space),
        numbers_(numbering.numbers),
        graph_(graph),
        has_edge_(work.array<bool>(space.size())),
        lists_(space.threads()),
        back_to_source_(work.exchange),
        on_to_block_(work.exchange) {}

  std::unique_ptr<EdgeTable> record() {
    table_ = EdgeTable::create(work_.budget(), graph_.slots(), work_.ranks > 1, graph_.edges);
    work_.require_memory(table_ != nullptr);
    const std::uint64_t degree = graph_.edges / std::max<std::uint64_t>(graph_.nodes(), 1) + 1;
    const std::uint64_t threads = work_.exchange.reduce(space_.threads(), Reduce::least);
    const auto shift = static_cast<unsigned>(std::bit_width(edges_per_round_and_thread * threads / degree));
    part_shift_ = shift - std::min(shift, static_cast<unsigned>(std::bit_width(space_.threads() - 1)));
    parts_.resize(std::size_t{1} << (shift - part_shift_));
    for (auto& lists : lists_) lists.value.by_part.resize(parts_.size());

    // A counting sort keeps the ids of each round in rising order, in which any store reads them fastest.
    const auto round_of = [&](StateId id) { return slot_in_block(numbers_[id]) >> shift; };
    const std::uint64_t states = space_.size();
    const std::uint64_t rounds = (graph_.size() >> shift) + 1;
    HeapCharge listed(work_.budget());
    work_.require_memory(listed.raise_to(states * sizeof(EdgeTable::Node)));
    std::vector<EdgeTable::Node> sources;
    const std::vector<std::size_t> places = counting_sort(
        rounds,
        [&](const auto& visit) {
          for (EdgeTable::Node id = 0; id < states; ++id) visit(round_of(id), id);
        },
        sources);

    for (std::uint64_t round = 0; work_.go_on(round < rounds); ++round) {
      expand(std::vector<StateId>(sources.data() + places[round], sources.data() + places[round + 1]));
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

  /// What one thread has found in this round.
  struct Lists {
    std::vector<Found> for_sources;
    std::vector<std::pair<std::size_t, Found>> for_blocks;  ///< with their ranks
    std::vector<WorkerOwn<std::vector<Found>>> by_part;
  };
  struct Part {
    IdRange slots;
    IdRange edges;
    std::vector<Found> sorted;
    std::vector<Link> failures;
    std::uint64_t label_bits = 0;
    bool word_overflow = false;
  };

  [[nodiscard]] std::uint64_t slot_in_block(NodeNumber node) const {
    return node - graph_.node_on(graph_.owner(node), 0);
  }

  void expand(std::span<const StateId> sources) {
    const Stop stop = space_.visit_edges(sources, [&](unsigned worker, std::span<const NumberedEdge> edges) {
      Lists& lists = lists_[worker].value;
      for (const NumberedEdge& edge : edges) prefetch_line(&numbers_[edge.target]);
      for (const NumberedEdge& edge : edges) {
        const Found found{edge.marks, numbers_[edge.target], static_cast<std::uint32_t>(edge.source),
                          static_cast<std::uint32_t>(edge.source_rank)};
        found.source_rank == work_.rank ? pass_on(found, lists) : lists.for_sources.push_back(found);
      }
    });
    if (stop != Stop::none) throw CutShort{stop};

    for (auto& lists : lists_) {
      for (const Found& edge : lists.value.for_sources) back_to_source_.send(edge.source_rank, edge);
      lists.value.for_sources.clear();
    }
    Lists& own = lists_.front().value;
    back_to_source_.deliver([&](std::size_t /*sender*/, const Found& edge) { pass_on(edge, own); });
    for (auto& lists : lists_) {
      for (const auto& [owner, edge] : lists.value.for_blocks) on_to_block_.send(owner, edge);
      lists.value.for_blocks.clear();
    }
    on_to_block_.deliver([&](std::size_t /*sender*/, const Found& edge) { keep(edge, own); });
  }

  /// Where the source is stored.
  [[gnu::always_inline]] void pass_on(Found edge, Lists& lists) const {
    // Relaxed: it is read when the threads have joined.
    std::atomic_ref(has_edge_[edge.source]).store(true, std::memory_order_relaxed);
    const NodeNumber source = numbers_[edge.source];
    const std::size_t owner = graph_.owner(source);
    edge.source = static_cast<std::uint32_t>(source - graph_.node_on(owner, 0));
    owner == work_.rank ? keep(edge, lists) : lists.for_blocks.push_back({owner, edge});
  }

  void keep(const Found& edge, Lists& lists) const {
    lists.by_part[(edge.source - filed_) >> part_shift_].value.push_back(edge);
  }

  /// Puts the edges of the slots before `end` in the table. False without memory.
  bool file(std::uint64_t end) {
    std::uint64_t edges = table_->first(filed_);
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      Part& part = parts_[index].value;
      part.slots = {filed_, std::min(end, filed_ + (std::uint64_t{1} << part_shift_))};
      filed_ = part.slots.end;
      part.edges.begin = edges;
      for (const auto& lists : lists_) edges += lists.value.by_part[index].value.size();
      part.edges.end = edges;
    }
    space_.for_tasks(parts_.size(), [&](unsigned /*worker*/, std::uint64_t index) { sort_part(index); });
    std::uint64_t label_bits = 0;
    for (auto& part : parts_) {
      if (part.value.word_overflow) return false;
      label_bits |= part.value.label_bits;
      graph_.failures.insert(graph_.failures.end(), part.value.failures.begin(), part.value.failures.end());
      part.value.failures.clear();
    }
    if (!table_->reserve(edges, label_bits)) return false;
    space_.for_tasks(parts_.size(),
                     [&](unsigned /*worker*/, std::uint64_t index) { write_part(parts_[index].value); });
    return true;
  }

  void sort_part(std::size_t index) {
    Part& part = parts_[index].value;
    const std::vector<std::size_t> places = counting_sort(
        part.slots.size(),
        [&](const auto& visit) {
          for (const auto& lists : lists_)
            for (const Found& edge : lists.value.by_part[index].value)
              visit(edge.source - part.slots.begin, edge);
        },
        part.sorted);
    for (auto& lists : lists_) lists.value.by_part[index].value.clear();
    for (std::size_t i = 0; i < part.slots.size(); ++i) {
      relabel(std::span(part.sorted).subspan(places[i], places[i + 1] - places[i]), part);
      table_->first(part.slots.begin + i + 1) = part.edges.begin + places[i + 1];
    }
  }

  void write_part(const Part& part) const {
    const NodeBlocks blocks = graph_;
    for (std::uint64_t number = part.edges.begin;
         const Found& edge : std::span(part.sorted).first(part.edges.size())) {
      const std::size_t owner = blocks.owner(edge.target);
      table_->set(number++, static_cast<std::uint32_t>(owner),
                  static_cast<EdgeTable::Node>(edge.target - blocks.node_on(owner, 0)), edge.marks);
    }
  }

  /// Orders one node's edges, and replaces their marks by Arc::label().
  void relabel(std::span<Found> edges, Part& part) const {
    if (!std::ranges::is_sorted(edges, {}, &Found::marks)) std::ranges::sort(edges, {}, &Found::marks);
    bool has_failed = false;
    for (std::uint32_t index = 0; index < edges.size(); ++index) {
      Found& edge = edges[index];
      const EdgeMark mark = EdgeMark::decode(edge.marks);
      const std::uint64_t word =
          mark.word == 0 ? 0 : std::uint64_t{mark.word} * work_.ranks + edge.source_rank;
      part.word_overflow |= word > UINT32_MAX;
      const Arc arc{edge.target, static_cast<std::uint32_t>(word), mark.is_choice ? mark.order : index};
      if (mark.fails_assertion && !std::exchange(has_failed, true))
        part.failures.push_back({graph_.node(edge.source), arc});
      part.label_bits |= edge.marks = arc.label();
    }
  }

  Workspace& work_;
  StateSpace& space_;
  const SideArray<NodeNumber>& numbers_;
  NumberedGraph& graph_;
  SideArray<bool> has_edge_;
  std::vector<WorkerOwn<Lists>> lists_;
  Outbox<Found> back_to_source_, on_to_block_;
  std::vector<WorkerOwn<Part>> parts_;
  unsigned part_shift_ = 0;  ///< from a place in the stretch to its part
  std::unique_ptr<EdgeTable> table_;
  std::uint64_t filed_ = 0;
};

}  // namespace

Adjacency Adjacency::reversed(Workspace& work) const {
  std::unique_ptr<EdgeTable> turned = table_->reversed(work.exchange, work.team());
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
