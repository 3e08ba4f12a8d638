#include "jobs/testgen/trail_links.hpp"

#include <atomic>
#include <numeric>

#include "base/radix_sort.hpp"

namespace trawl::testgen {
namespace {

// An arc's marks. Above them, the first arc of a short trail has its length.
constexpr std::uint16_t opens_trail = 1;
constexpr std::uint16_t enters_rank = 2;
/// The arc before it is no less. Each circuit has such an arc, and most have few.
constexpr std::uint16_t turns_back = 4;
constexpr std::uint16_t is_walked = 8;
constexpr unsigned mark_bits = 4;
constexpr std::uint32_t longest_short_trail = UINT16_MAX >> mark_bits;

constexpr std::uint64_t arcs_per_draw = 1024;
/// Enough to be worth the threads' while, and few enough to stay in the cache.
constexpr std::size_t edges_per_portion = 1 << 17;

/// Differs from arc to arc, in a way that no pattern in the graph is likely to follow.
std::uint64_t lot_of(std::uint32_t arc) {
  const std::uint64_t mixed = arc * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93;
}

bool is_drawn(std::uint32_t arc) { return lot_of(arc) < UINT64_MAX / arcs_per_draw; }

/// Relaxed: only one walk writes an arc's marks, and others read just those that stay.
std::uint16_t marks_of(std::uint16_t& marks) {
  return std::atomic_ref(marks).load(std::memory_order_relaxed);
}
void add_marks(std::uint16_t& marks, std::uint32_t more) {
  std::atomic_ref(marks).store(static_cast<std::uint16_t>(marks_of(marks) | more), std::memory_order_relaxed);
}

}  // namespace

/// A walk that measures its way.
struct TrailLinks::Survey {
  ArcNumber first;
  ArcNumber arc = first;
  std::uint32_t length = 1;
  // The least arc so far, and the part of the walk before it.
  ArcNumber least = first;
  ArcNumber before_least = 0;
  std::uint32_t length_before_least = 0;
};

[[gnu::always_inline]] inline void TrailLinks::go_on(Survey& walk, ArcNumber next) const {
  if (next < walk.least) {
    walk.least = next;
    walk.before_least = walk.arc;
    walk.length_before_least = walk.length;
  }
  walk.arc = next;
  ++walk.length;
  prefetch_line(&next_[next]);
  prefetch_line(&marks_[next]);
}

TrailLinks::TrailLinks(engine::Workspace& work, const Graph& graph) : work_(work), graph_(graph) {
  const std::uint64_t arcs = graph.out.size();
  work_.require_memory(arcs < UINT32_MAX);
  next_ = work_.array<ArcNumber>(arcs);
  marks_ = work_.array<std::uint16_t>(arcs);
  const engine::Team team = work_.team();
  std::vector<std::uint64_t> by_crossing(team.size());
  team.for_shares(graph.slots(),
                  [&](std::size_t share, engine::IdRange slots) { by_crossing[share] = link(slots); });
  work_.check();

  // A drawn arc ends one segment and begins up to two. A list that grows needs three times its room.
  const std::uint64_t most_segments =
      std::reduce(by_crossing.begin(), by_crossing.end()) + 4 * arcs / arcs_per_draw;
  engine::HeapCharge lists(work_.budget());
  work_.require_memory(lists.raise_to(3 * most_segments * sizeof(Segment)));
  std::vector<std::vector<Segment>> found(team.size());
  std::vector<std::uint64_t> walked(team.size());
  team.for_shares(arcs,
                  [&](std::size_t share, engine::IdRange own) { walked[share] = survey(own, found[share]); });
  if (std::reduce(walked.begin(), walked.end()) != arcs)
    team.for_shares(arcs,
                    [&](std::size_t share, engine::IdRange own) { survey_circuits(own, found[share]); });
  work_.check();
  keep(std::move(found));
}

std::uint64_t TrailLinks::link(engine::IdRange slots) const {
  std::uint64_t segments = 0;
  for (std::size_t slot = slots.begin; slot < slots.end; ++slot) {
    const std::size_t first = graph_.out.first(slot), incoming = graph_.in.degree(slot);
    for (std::size_t index = 0, degree = graph_.out.degree(slot); index < degree; ++index) {
      const Arc before = index < incoming ? graph_.in.arc(slot, index) : Arc();
      const auto arc = static_cast<ArcNumber>(first + index);
      segments += graph_.out.table().target_rank(arc) != work_.rank ? 1 : 0;
      if (!graph_.is_own(before.other)) {
        segments += index < incoming ? 2 : 0;
        marks_[arc] = index < incoming ? enters_rank : opens_trail;
        continue;
      }
      const std::size_t earlier = graph_.out.find(graph_.slot(before.other), before.choice);
      next_[earlier] = arc + 1;
      marks_[arc] = earlier >= arc ? turns_back : 0;
    }
  }
  return segments;
}

std::uint64_t TrailLinks::survey(engine::IdRange arcs, std::vector<Segment>& found) const {
  const auto start = [&]() -> std::optional<Survey> {
    while (!arcs.empty()) {
      const auto arc = static_cast<ArcNumber>(arcs.begin++);
      if ((marks_of(marks_[arc]) & (opens_trail | enters_rank)) != 0 || is_drawn(arc)) return Survey{arc};
    }
    return std::nullopt;
  };
  std::uint64_t walked = 0;
  walk_by_turns(start, [&](Survey& walk) {
    add_marks(marks_[walk.arc], is_walked);
    const ArcNumber next = next_[walk.arc];
    if (next == 0 || is_drawn(next - 1)) {
      walked += walk.length;
      conclude(walk, found);
      return false;
    }
    go_on(walk, next - 1);
    return true;
  });
  return walked;
}

void TrailLinks::conclude(const Survey& walk, std::vector<Segment>& found) const {
  const bool opens = (marks_of(marks_[walk.first]) & opens_trail) != 0;
  const bool closes = next_[walk.arc] == 0 && graph_.out.table().target_rank(walk.arc) == work_.rank;
  if (opens && closes && walk.length <= longest_short_trail)
    return add_marks(marks_[walk.first], walk.length << mark_bits);
  if (opens || walk.least == walk.first) return found.push_back({walk.first, walk.arc, walk.length});
  found.push_back({walk.first, walk.before_least, walk.length_before_least});
  found.push_back({walk.least, walk.arc, walk.length - walk.length_before_least});
}

/// What no walk has come to are circuits within the rank. A walk starts wherever one turns back, and gives up
/// at another such start with a lower lot. So one walk gets round, and together they take a logarithmic
/// number of laps (Chang and Roberts 1979).
void TrailLinks::survey_circuits(engine::IdRange arcs, std::vector<Segment>& found) const {
  const auto start = [&]() -> std::optional<Survey> {
    while (!arcs.empty()) {
      const auto arc = static_cast<ArcNumber>(arcs.begin++);
      if ((marks_of(marks_[arc]) & (turns_back | is_walked)) == turns_back) return Survey{arc};
    }
    return std::nullopt;
  };
  walk_by_turns(start, [&](Survey& walk) {
    if ((marks_of(marks_[walk.arc]) & turns_back) != 0 && lot_of(walk.arc) < lot_of(walk.first)) return false;
    if (const ArcNumber next = next_[walk.arc] - 1; next != walk.first) {
      go_on(walk, next);
      return true;
    }
    if (walk.length <= longest_short_trail)
      add_marks(marks_[walk.least], walk.length << mark_bits);
    else
      found.push_back({walk.least, walk.least == walk.first ? walk.arc : walk.before_least, walk.length});
    return false;
  });
}

void TrailLinks::keep(std::vector<std::vector<Segment>> found) {
  std::size_t count = 0;
  for (const std::vector<Segment>& list : found) count += list.size();
  segments_ = work_.array<Segment>(count);
  auto end = segments_.values().begin();
  for (std::vector<Segment>& list : found) end = std::ranges::copy(std::exchange(list, {}), end).out;
  radix_sort(segments_.values(), [](const Segment& segment) { return segment.first; });
  starts_ = work_.array<Starts>(next_.values().size() / Starts::arcs + 1);
  for (std::uint32_t number = 0, slot = 0; Segment & segment : segments_.values()) {
    while (graph_.out.first(slot + 1) <= segment.first) ++slot;
    segment.slot = slot;
    Starts& starts = starts_[segment.first / Starts::arcs];
    if (starts.bits == 0) starts.first_segment = number;
    starts.bits |= 1U << segment.first % Starts::arcs;
    next_[segment.last] = number++;
  }
}

void TrailLinks::for_short_trails(const std::function<void(const Trails&)>& take) const {
  const std::size_t arcs = marks_.values().size();
  Trails portion{work_.array<TrailEdge>(std::min(arcs, edges_per_portion + longest_short_trail))};
  std::vector<Segment> trails;
  for (std::uint32_t arc = 0, slot = 0; work_.go_on(arc < arcs); take(portion)) {
    trails.clear();
    portion.ends.clear();
    for (std::size_t edges = 0; arc < arcs && edges < edges_per_portion; ++arc) {
      const std::uint32_t length = marks_[arc] >> mark_bits;
      if (length == 0) continue;
      while (graph_.out.first(slot + 1) <= arc) ++slot;
      trails.push_back({.first = arc, .length = length, .slot = slot});
      portion.ends.push_back({edges += length, no_node});
    }
    work_.team().for_shares(trails.size(), [&](std::size_t /*share*/, engine::IdRange own) {
      read(
          own, [&](std::size_t trail) { return trails[trail]; },
          [&](std::size_t trail, std::size_t offset, const TrailEdge& edge, Node target) {
            Trails::End& end = portion.ends[trail];
            portion.edges[end.place - trails[trail].length + offset] = edge;
            end.node = target;
          });
    });
  }
}

}  // namespace trawl::testgen
