// The trails as far as one rank can follow them. Each edge is linked to the next in its trail, and the
// threads walk along these links, several walks at a time, so that their waits for memory overlap.
//
// A walk ends where its trail does, or leaves the rank, or comes to one of a few edges that are drawn at
// random (Helman and JaJa 2001). So no walk is long. Most trails are *short*: they are one walk, and take
// no further memory. The walks of the others are their *segments*.

#pragma once

#include <array>
#include <bit>
#include <optional>

#include "base/prefetch.hpp"
#include "jobs/testgen/trails.hpp"

namespace trawl::testgen {

class TrailLinks {
 public:
  /// The number of an arc in Graph::out.
  using ArcNumber = std::uint32_t;
  /// If its trail is a circuit, and has its least edge here, that is the first.
  struct Segment {
    ArcNumber first;
    ArcNumber last;
    std::uint32_t length;
    std::uint32_t slot;  ///< of the first edge's source
  };

  /// Collective. It needs Graph::in only now.
  TrailLinks(engine::Workspace& work, const Graph& graph);

  /// In the order of their first arcs.
  [[nodiscard]] std::span<const Segment> segments() const { return segments_.values(); }
  [[nodiscard]] std::uint32_t segment_from(ArcNumber first) const {
    const Starts starts = starts_[first / Starts::arcs];
    return starts.first_segment +
           static_cast<unsigned>(std::popcount(starts.bits & ((1U << first % Starts::arcs) - 1)));
  }
  [[nodiscard]] std::uint32_t segment_to(ArcNumber last) const { return next_[last]; }

  /// Collective. Calls `take` on all ranks together, with a portion of this rank's short trails.
  void for_short_trails(const std::function<void(const Trails&)>& take) const;

  /// Calls `visit(index, offset, edge, target)` for each edge of `segment(index)`, for each of the indices.
  template <class SegmentAt, class Visit>
  void read(engine::IdRange indices, const SegmentAt& segment, const Visit& visit) const {
    struct Reader {
      std::size_t index;
      ArcNumber arc;
      std::uint32_t offset;
      std::uint32_t length;
      Node source;
    };
    const auto start = [&]() -> std::optional<Reader> {
      if (indices.empty()) return std::nullopt;
      const Segment next = segment(indices.begin);
      return Reader{indices.begin++, next.first, 0, next.length, graph_.node(next.slot)};
    };
    walk_by_turns(start, [&](Reader& at) {
      const Arc arc = graph_.out.arc(at.arc);
      visit(at.index, at.offset, TrailEdge{graph_.edge_id(at.source, arc.choice), arc.word}, arc.other);
      if (++at.offset == at.length) return false;
      at.source = arc.other;
      at.arc = next_[at.arc] - 1;
      prefetch_line(&next_[at.arc]);
      graph_.out.table().prefetch(at.arc);
      return true;
    });
  }

 private:
  struct Survey;
  /// Which of some neighbouring arcs begin a segment.
  struct Starts {
    static constexpr unsigned arcs = 32;
    std::uint32_t bits;
    std::uint32_t first_segment;
  };

  /// `start()` gives the next walk, if there is one. `step(walk)` is false at its end.
  template <class Start, class Step>
  static void walk_by_turns(const Start& start, const Step& step) {
    std::array<decltype(start()), 16> walks;
    std::size_t count = 0;
    while (count < walks.size() && (walks[count] = start())) ++count;
    while (count > 0)
      for (std::size_t i = count; i-- > 0;)
        if (!step(*walks[i]) && !(walks[i] = start())) walks[i] = walks[--count];
  }

  /// Returns a bound on the segments that arcs into and out of the rank make.
  [[nodiscard]] std::uint64_t link(engine::IdRange slots) const;
  /// Returns the edges that it has walked.
  std::uint64_t survey(engine::IdRange arcs, std::vector<Segment>& found) const;
  void conclude(const Survey& walk, std::vector<Segment>& found) const;
  void go_on(Survey& walk, ArcNumber next) const;
  void survey_circuits(engine::IdRange arcs, std::vector<Segment>& found) const;
  void keep(std::vector<std::vector<Segment>> found);

  engine::Workspace& work_;
  const Graph& graph_;
  // By ArcNumber.
  /// One more than the next arc, or 0 if there is none on this rank. Once the segments are numbered, the last
  /// arc of each holds its segment's number instead.
  engine::SideArray<ArcNumber> next_;
  engine::SideArray<std::uint16_t> marks_;

  engine::SideArray<Segment> segments_;
  engine::SideArray<Starts> starts_;
};

}  // namespace trawl::testgen
