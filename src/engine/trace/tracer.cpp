#include "engine/trace/tracer.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "engine/net/collectives.hpp"

namespace trawl::engine {
namespace {

/// Levels up to this wide are gathered on every rank, many at a time, rather than agreed on one by one.
/// A wider one takes longer to expand on each rank than the ranks need to agree.
constexpr std::uint64_t widest_gathered = 256;
/// Without other ranks, gathering only spares the start of a parallel loop.
constexpr std::uint64_t widest_gathered_alone = 32;
constexpr std::uint64_t most_states_gathered = 8192;

/// As std::byte is unsigned, this is the order of std::vector<std::byte>.
int compare_states(StateView a, StateView b) {
  const std::size_t common = std::min(a.size(), b.size());
  const int order = common == 0 ? 0 : std::memcmp(a.data(), b.data(), common);
  return order != 0 ? order : static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
}

bool same_state(StateView a, StateView b) { return a.size() == b.size() && compare_states(a, b) == 0; }

[[noreturn]] void throw_not_repeatable() {
  throw std::runtime_error("no trace can be built: the model gave other successors for the same state");
}

}  // namespace

class Tracer::LeastEdge {
 public:
  /// False if no edge of this state could be the least.
  [[nodiscard]] bool could_be(StateView state) const { return !found || compare_states(state, source) < 0; }

  /// One state's edges must come in order.
  void offer(StateView state, std::uint32_t its_choice) {
    if (!could_be(state)) return;
    found = true;
    source.assign(state.begin(), state.end());
    choice = its_choice;
  }

  void offer_edges_into(StateView target, StateView state, Scanner& scanner) {
    if (!could_be(state)) return;
    const auto visit = [&](std::uint32_t index, const Edge& edge, StateView reached) {
      if (edge.has_target() && same_state(reached, target)) offer(state, index);
    };
    scanner.all_edges(state, std::ref(visit));
  }

  static auto fields(auto& self) { return std::tie(self.found, self.source, self.choice); }

  bool found = false;
  State source;
  std::uint32_t choice = 0;
};

Tracer::LeastEdge Tracer::agree(const std::vector<LeastEdge>& by_worker) {
  LeastEdge least;
  for (const LeastEdge& edge : by_worker) {
    if (edge.found) least.offer(edge.source, edge.choice);
  }
  const auto is_before = [](const LeastEdge& a, const LeastEdge& b) { return b.could_be(a.source); };
  return engine::least(workers_.exchange(), least.found ? std::optional(least) : std::nullopt, is_before)
      .value_or(LeastEdge());
}

PerFault<std::optional<Path>> Tracer::initial_faults(Faults sought) {
  PerFault<std::optional<Path>> paths;
  workers_.worker(0).scanner().initial_edges(
      [&](std::uint32_t choice, const Edge& edge, StateView /*target*/) {
        for (const Fault fault : all_faults) {
          if ((faults_in(edge.flags) & sought & fault_bit(fault)) != 0 && !paths[fault])
            paths[fault] = {.initial = choice};
        }
      });
  return paths;
}

PerFault<std::optional<Path>> Tracer::faults_at(std::uint64_t depth, Faults sought) {
  PerFault<std::vector<LeastEdge>> least;
  least.values.fill(std::vector<LeastEdge>(workers_.size()));
  workers_.for_each(visited_.levels().ids(depth), [&](unsigned index, IdRange piece) {
    Worker& worker = workers_.worker(index);
    worker.read(piece, [&](StateId /*id*/, StateView state) {
      const auto note = [&](Faults faults, std::uint32_t choice) {
        if ((faults & sought) == 0) return;
        for (const Fault fault : all_faults) {
          if ((faults & sought & fault_bit(fault)) != 0) least[fault][index].offer(state, choice);
        }
      };
      const auto visit = [&](std::uint32_t choice, const Edge& edge, StateView) {
        note(faults_in(edge.flags), choice);
      };
      if (worker.scanner().all_edges(state, visit) == Expansion::deadlock)
        note(fault_bit(Fault::deadlock), 0);
    });
  });

  PerFault<std::optional<Path>> paths;
  for (const Fault fault : all_faults) {
    LeastEdge edge = agree(least[fault]);
    if (!edge.found) continue;
    paths[fault] = path_to(std::move(edge.source), depth);
    if (fault != Fault::deadlock) paths[fault]->choices.push_back(edge.choice);
  }
  return paths;
}

Tracer::LeastEdge Tracer::edge_into(StateView target, std::uint64_t source_depth) {
  std::vector<LeastEdge> least(workers_.size());
  const PackedStore* const packed = visited_.packed();
  KeyBuffer key{};
  if (packed != nullptr && !packed->codec().pack(target, key.data())) throw_not_repeatable();
  workers_.for_each(visited_.levels().ids(source_depth), [&](unsigned index, IdRange piece) {
    Worker& worker = workers_.worker(index);
    const auto offer = [&](StateId, StateView state) {
      least[index].offer_edges_into(target, state, worker.scanner());
    };
    // Keys are far quicker to expand, but only bytes have the order that picks the edge.
    if (packed != nullptr) return worker.read_sources_of(key.data(), piece, offer);
    worker.read(piece, offer);
  });
  // What a lossy store has read back from disk would otherwise add up. A full disk does the trace no harm.
  if (packed == nullptr) static_cast<void>(visited_.current().relieve_memory(false));
  return agree(least);
}

Path Tracer::path_to(State target, std::uint64_t depth) {
  const Levels& levels = visited_.levels();
  Scanner& scanner = workers_.worker(0).scanner();
  Path path;
  path.choices.resize(depth);
  const std::uint64_t widest = workers_.exchange().size() == 1 ? widest_gathered_alone : widest_gathered;
  const auto step_back = [&](LeastEdge edge) {
    if (!edge.found) throw_not_repeatable();
    path.choices[--depth] = edge.choice;
    target = std::move(edge.source);
  };

  while (depth > 0) {
    std::uint64_t first = depth;
    for (std::uint64_t states = 0;
         first > 0 && levels.width(first - 1) <= widest && states < most_states_gathered;) {
      states += levels.width(--first);
    }
    if (first == depth) {
      step_back(edge_into(target, depth - 1));
      continue;
    }
    for (std::vector<StateList> narrow = gather_levels(workers_, levels, first, depth); !narrow.empty();
         narrow.pop_back()) {
      LeastEdge edge;
      for (std::size_t i = 0; i < narrow.back().size(); ++i)
        edge.offer_edges_into(target, narrow.back()[i], scanner);
      step_back(std::move(edge));
    }
  }

  std::optional<std::uint32_t> initial;
  scanner.initial_edges([&](std::uint32_t choice, const Edge& edge, StateView state) {
    if (!initial && edge.has_target() && same_state(state, target)) initial = choice;
  });
  if (!initial) throw_not_repeatable();
  path.initial = *initial;
  return path;
}

std::vector<StateList> gather_levels(WorkerPool& workers, const Levels& levels, std::uint64_t first,
                                     std::uint64_t last) {
  Bytes mine;
  Packer out(mine);
  for (std::uint64_t depth = first; depth < last; ++depth) {
    workers.worker(0).read(levels.ids(depth), [&](StateId /*id*/, StateView state) {
      out.put(depth - first);
      out.put_bytes(state);
    });
  }
  std::vector<StateList> gathered(last - first);
  for (const Bytes& theirs : workers.exchange().all_gather(mine)) {
    for (Unpacker in(theirs); !in.done();) {
      StateList& level = gathered[in.get<std::uint64_t>()];
      level.add(in.get_bytes());
    }
  }
  return gathered;
}

}  // namespace trawl::engine
