#include "model/abstraction/concretise.hpp"

#include <map>
#include <utility>

namespace trawl::abstraction {
namespace {

/// Depth first through pairs of a concrete state and a position in the run. Several edges may fit, and the
/// first need not be the one that leads on.
class Concretiser {
 public:
  Concretiser(const LabelledRun& run, const Partition& partition, Stepper& concrete)
      : run_(run), partition_(partition), concrete_(concrete), path_{.initial = run.initial} {}

  std::optional<Path> find() {
    concrete_.initial_states(steps_);
    const Edge start = steps_.edges()[run_.initial];
    if (!start.has_target()) return path_;
    if (enter(0, readable_copy(steps_.target(start)))) return path_;
    while (!stack_.empty() && depths_.size() < most_replayed_states) {
      Frame& top = stack_.back();
      if (top.next == top.ways.size()) {
        *top.depth = left;
        stack_.pop_back();
        continue;
      }
      auto& [choice, target] = top.ways[top.next++];
      path_.choices.resize(stack_.size() - 1);
      path_.choices.push_back(choice);
      if (enter(top.position + 1, std::move(target))) return path_;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::uint32_t left = UINT32_MAX;

  struct Frame {
    std::size_t position;
    std::uint32_t* depth;
    std::vector<std::pair<std::uint32_t, State>> ways;
    std::size_t next = 0;
  };

  /// True if the path is complete.
  bool enter(std::size_t position, State state) {
    const auto depth = static_cast<std::uint32_t>(stack_.size());
    steps_.clear();
    if (position == run_.edges.size()) {
      if (!run_.loop || *run_.loop >= position) {
        if (run_.loop) path_.loop = depth;
        return !run_.stop || concrete_.expand(state, steps_) == *run_.stop;
      }
      position = *run_.loop;
    }
    const auto [entry, is_new] = depths_.try_emplace({position, state}, depth);
    if (!is_new) {
      if (entry->second != left) path_.loop = entry->second;
      return entry->second != left;
    }
    Frame& frame = stack_.emplace_back(Frame{position, &entry->second});
    concrete_.expand(state, steps_);
    for (std::uint32_t choice = 0; choice < steps_.size(); ++choice) {
      const Edge& step = steps_.edges()[choice];
      labelled_.assign(step, steps_, partition_, concrete_);
      if (labelled_ == run_.edges[position])
        frame.ways.emplace_back(choice, readable_copy(steps_.target(step)));
    }
    return false;
  }

  const LabelledRun& run_;
  const Partition& partition_;
  Stepper& concrete_;
  Path path_;
  Successors steps_;
  LabelledEdge labelled_;
  std::vector<Frame> stack_;
  /// Where each pair is on the stack, or `left`.
  std::map<std::pair<std::size_t, State>, std::uint32_t> depths_;
};

}  // namespace

void LabelledEdge::assign(const Edge& edge, const Successors& buffer, const Partition& partition,
                          Stepper& stepper) {
  flags = edge.flags;
  marks = edge.marks;
  target.clear();
  if (!edge.has_target()) return;
  target.assign(buffer.target(edge).begin(), buffer.target(edge).end());
  relabel(partition, stepper, target);
}

std::optional<Path> concretise(const LabelledRun& run, const Partition& partition, Stepper& concrete) {
  return Concretiser(run, partition, concrete).find();
}

}  // namespace trawl::abstraction
