#pragma once

#include <string>
#include <unordered_map>

#include "lang/promela/ir/graph.hpp"
#include "lang/promela/run/effects.hpp"
#include "lang/promela/run/walk.hpp"

namespace trawl::promela {

/// Maps the states inside one process's transitions. They are not stored, so without the map a cycle among
/// them would never end. It stops the walk when it has used up its memory.
class AtomicGraph final : public WalkVisitor {
 public:
  /// A strongly connected component in which a run can stay for ever without an event.
  struct Loop {
    Id anchor = none;        ///< one of its nodes
    std::size_t link = 0;    ///< of the anchor; it passes an `accept` label if any in the component does
    std::uint8_t marks = 0;  ///< the labels that a run which stays here can meet again and again
  };

  AtomicGraph(const System& system, const Machine& machine, const Effects& effects)
      : system_(system), machine_(machine), effects_(effects), memory_left_(system.request.step_memory) {}

  bool enter(Run& run) override;
  void leave() override;
  void arrive(Run& run) override;

  /// Takes bytes from the memory allowed for one step. False if they are not there.
  [[nodiscard]] bool afford(std::size_t bytes);

  // These are for after the walk.
  [[nodiscard]] bool has_cycle() const noexcept { return has_cycle_; }
  [[nodiscard]] Id node_of(const Run& run) const;
  /// The `accept` and `progress` labels at which the processes without control stand.
  [[nodiscard]] std::uint8_t marks_of(Id node) const { return nodes_[node].marks; }
  /// By node.
  [[nodiscard]] std::vector<bool> ways_out() const;
  /// Of the nodes with a way out. Those that avoid every `progress` label come first.
  [[nodiscard]] std::vector<Loop> loops() const;
  /// The statements of one turn, from the anchor back to it.
  [[nodiscard]] std::vector<Happening> turn_of(const Loop& loop) const;

 private:
  /// One move.
  struct Link {
    Id target = none;
    bool accepts = false;
    bool has_event = false;
    std::vector<std::pair<const Step*, std::uint32_t>> steps;  ///< with their pids
  };
  struct Node {
    std::vector<Link> links;
    std::uint8_t marks = 0;
    bool exits = false;
    bool on_path = false;
  };
  struct Visit {
    Id node = none;
    std::size_t happenings = 0;
  };

  void add_link(Id target, const Run& run);
  [[nodiscard]] bool may_repeat(const Link& link, bool avoids_progress) const;
  void add_loops(bool avoids_progress, const std::vector<bool>& ways_out, std::vector<Loop>& loops) const;

  const System& system_;
  const Machine& machine_;
  const Effects& effects_;
  std::unordered_map<std::string, Id> ids_;
  std::vector<Node> nodes_;
  std::vector<Visit> path_;
  std::size_t memory_left_;
  bool has_cycle_ = false;
};

}  // namespace trawl::promela
