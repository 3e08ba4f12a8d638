#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "engine/stepping/key_canonicaliser.hpp"
#include "engine/stepping/step_memory.hpp"

namespace trawl::engine {

/// Expands keys by the rules of a FactoredStepper, without their bytes. It takes one actor at a time through
/// the whole batch, which keeps that actor's tables in the cache, and the loops free of branches.
class FactoredSteps {
 public:
  /// It must not outlive a change in the number of the codec's words.
  FactoredSteps(FactoredStepper& stepper, const KeyCodec& codec, MemoryBudget& budget,
                const StepMemory::Options& options);

  [[nodiscard]] StepMemory& memory() { return memory_; }
  /// As Questioner::unknown.
  [[nodiscard]] UnknownValues& unknown() { return questioner_.unknown; }

  /// Appends the edges of the sources [begin, end), which all have the shape with this code. Those that it
  /// marks as exceptional get no edges.
  void expand(std::uint32_t shape, SourceIndex begin, SourceIndex end, EdgeChoice choice, SourceBatch& batch,
              KeyEdges& out);

 private:
  using NodeId = StepMemory::NodeId;
  static constexpr NodeId unvisited = StepMemory::unknown_node;

  /// The nodes for an actor that stands at one point. Either is no_node if there is nothing to ask.
  struct Point {
    NodeId steps = unvisited;
    NodeId vetoes = unvisited;
  };
  struct Actor {
    FactoredStepper::Control control;
    std::vector<FieldId> fields;
    // By the fields' codes, joined. They start afresh when the codes get another bit.
    std::vector<NodeId> steps;
    std::vector<NodeId> vetoes;
    std::map<std::uint32_t, Point> points_by_value;
  };
  struct Shape {
    std::vector<Actor> actors;
    NodeId ending = StepMemory::no_node;
    NodeId watcher = StepMemory::no_node;
  };

  [[nodiscard]] bool enter_shape(std::uint32_t shape);
  void turn_to(std::uint32_t actor);
  Point visit(std::uint32_t actor, SourceIndex source);

  /// Asks about the steps or the vetoes of the actor that it has turned to.
  void ask_actor(std::uint32_t actor, Question::Kind kind, const SourceList& sources, KeyEdges& out);
  void ask_all(NodeId node, Question::Kind kind, const SourceList& sources, KeyEdges& out);
  void answer(const StepMemory::Asks& asks, const Question& direct_question, KeyEdges& out);
  /// Sets has_edge_ for the sources of the edges from `first` on, and clears it for the others of this shape.
  void note_sources(const KeyEdges& edges, std::size_t first);

  void expand_ample(SourceList& sources, EdgeChoice choice, KeyEdges& out);
  void add_fairness_marks(KeyEdges& out, std::size_t first);
  void combine_with_watcher(KeyEdges& out);

  const KeyCodec& codec_;
  const FactoredStepper::Rules rules_;
  Questioner questioner_;
  StepMemory memory_;
  std::optional<KeyCanonicaliser> canonicaliser_;
  std::uint64_t codec_version_;
  std::vector<std::optional<Shape>> shapes_;

  // Of the expansion under way.
  Shape* shape_ = nullptr;
  SourceBatch* batch_ = nullptr;
  SourceIndex begin_ = 0;
  SourceIndex end_ = 0;
  alignas(32) std::array<std::uint32_t, most_sources> point_codes_{};
  std::array<std::uint8_t, most_sources> has_edge_;
  std::array<std::uint32_t, most_sources> ample_actors_;
  std::vector<SourceIndex> unanswered_;
  KeyEdges vetoed_;
  KeyEdges watcher_moves_;
  KeyEdges steps_;
  std::vector<std::uint32_t> next_moves_;
  std::vector<std::uint64_t> pairs_;
};

}  // namespace trawl::engine
