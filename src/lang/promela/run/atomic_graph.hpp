#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/run/interpreter.hpp"

// States inside an atomic sequence are not stored, so a cycle among them would never end.
namespace trawl::promela {

/// Maps the states inside one process's transitions. It stops the walk when it has used up its memory.
class AtomicGraph final : public WalkVisitor {
 public:
  explicit AtomicGraph(std::size_t memory) : memory_left_(memory) {}

  bool enter(Run& run) override;
  void leave() override;
  void arrive(Run& run) override;

  [[nodiscard]] bool has_cycle() const noexcept { return has_cycle_; }
  [[nodiscard]] Id node_of(const Run& run) const;
  /// By node.
  [[nodiscard]] std::vector<bool> ways_out() const;

 private:
  std::unordered_map<std::string, Id> nodes_;
  Graph successors_;
  std::vector<bool> exits_;
  std::vector<bool> on_path_;
  std::vector<Id> path_;
  std::size_t memory_left_;
  bool has_cycle_ = false;
};

/// Writes each distinct end of a transition once, and an error for the first state that has no way out.
class DistinctExits final : public WalkVisitor {
 public:
  DistinctExits(const AtomicGraph& graph, const System& system, const Machine& machine,
                std::function<void(Run&)> write);

  bool enter(Run& run) override;
  void arrive(Run& run) override;

 private:
  const AtomicGraph& graph_;
  const System& system_;
  const Machine& machine_;
  std::function<void(Run&)> write_;
  std::vector<bool> ways_out_;
  std::vector<bool> entered_;
  std::unordered_set<std::string> written_;
};

}  // namespace trawl::promela
