#pragma once

#include <functional>
#include <optional>
#include <span>

#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/menus.hpp"
#include "jobs/testgen/testgen.hpp"
#include "jobs/testgen/trails.hpp"

namespace trawl::testgen {

/// What a test is there for: a node, and edges from there. It gets there along the tree of parents.
struct Sketch {
  Node start = 0;
  std::span<const TrailEdge> edges;
  Node end = start;
  /// Which goals it has.
  bool meets_start = true;
  bool meets_edges = false;  ///< or their targets, where the goals are states
};

/// Makes tests of sketches, in batches. Its functions are collective.
class TestBuilder {
 public:
  /// It needs Graph::in only now. `closings` may be null.
  TestBuilder(Context& context, const Graph& graph, const Options& options, const Closings* closings);

  /// `keep` gets each batch on all ranks together, so some may be empty.
  void build(const std::function<std::optional<Sketch>()>& next, const std::function<void(Candidates)>& keep);

 private:
  void find_parents();
  [[nodiscard]] std::vector<std::vector<Arc>> follow(const engine::SideArray<Arc>& table,
                                                     std::vector<Node> nodes);
  [[nodiscard]] Candidates make_tests(const std::vector<Sketch>& batch);
  [[nodiscard]] Candidate assemble(const Sketch& sketch, std::span<const Arc> climb,
                                   std::span<const Arc> ending) const;

  Context& context_;
  const Graph& graph_;
  const Closings* closings_;
  bool meets_states_;
  bool keeps_runs_;
  bool credits_whole_run_;
  bool completes_;
  std::uint64_t built_ = 0;
  engine::SideArray<Arc> parents_, ways_to_end_;
};

}  // namespace trawl::testgen
