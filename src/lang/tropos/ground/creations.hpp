#pragma once

#include <map>

#include "lang/tropos/ground/problem.hpp"

namespace trawl::tropos {

/// Counts the instances that a process can make, by longest paths in its control graph. What that count rules
/// out is never asked of the solver.
class Creations {
 public:
  Creations(World& world, const Process& process, ClassId task)
      : world_(world), process_(process), task_(task) {}

  void note_step(Node step, Node is_due) { due_[step] = is_due; }
  void note_receive(const Process::Move& move, ClassId id) { takers_[&move] = id; }
  void note_creation(const Process::Move& move, ClassId id, std::size_t count, Node step) {
    Maker& maker = makers_[id][&move];
    maker.count = static_cast<std::int64_t>(count);
    maker.steps.push_back(step);
  }
  /// Each move with each slot that it might fill, or lack.
  [[nodiscard]] std::vector<Creation> list();

 private:
  /// A move that makes instances of one class, and its steps in all copies.
  struct Maker {
    std::int64_t count = 0;
    std::vector<Node> steps;
  };

  /// The most instances of the class that one copy has made when it comes to each point, whatever the data
  /// are, less one for each message of the class `paid_by` that it has taken. It counts to one past the
  /// bound.
  [[nodiscard]] std::vector<std::int64_t> most_made(ClassId id, std::optional<ClassId> paid_by) const;
  /// The most that all copies make together, given that each message is taken once.
  [[nodiscard]] std::int64_t most_made_by_all(ClassId id) const;

  World& world_;
  const Process& process_;
  ClassId task_;
  std::map<ClassId, std::map<const Process::Move*, Maker>> makers_;
  std::map<const Process::Move*, ClassId> takers_;
  std::map<Node, Node> due_;  ///< by step, when it can be taken
};

}  // namespace trawl::tropos
