#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/bfs/search.hpp"

namespace trawl::testing {

/// What engine::search() must give without a scout, by the plainest means: ordered maps, and a parent per
/// state.
class ReferenceSearch {
 public:
  ReferenceSearch(const Model& model, const engine::SearchOptions& options)
      : stepper_(model.stepper()), options_(options) {
    Successors initial;
    stepper_->initial_states(initial);
    Level next;
    for (std::uint32_t i = 0; i < initial.size(); ++i) {
      const Edge& edge = initial.edges()[i];
      note_flags(edge, {.initial = i}, true);
      if (edge.has_target()) next.emplace(copy(initial.target(edge)), Path{.initial = i});
    }
    while (!stopped_ && !next.empty()) {
      for (const auto& [state, path] : next) depths.emplace(state, levels_);
      result.states = depths.size();
      result.depth = levels_++;
      if (options.max_states != 0 && result.states > options.max_states)
        result.stop = engine::Stop::state_limit;
      else if (options.max_depth && result.depth > *options.max_depth)
        result.stop = engine::Stop::depth_limit;
      if (result.stop != engine::Stop::none) return;
      next = expand(next);
    }
    if (stopped_) result.stop = engine::Stop::fault;
    result.complete = !stopped_;
  }

  engine::SearchResult result;
  std::map<State, std::uint64_t> depths;

 private:
  using Level = std::map<State, Path>;

  static State copy(StateView view) { return {view.begin(), view.end()}; }
  static Path extended(Path path, std::uint32_t choice) {
    path.choices.push_back(choice);
    return path;
  }

  /// A kind is reported once an edge that the search takes has it, or when the search stops. The trace may
  /// use any edge.
  void note(engine::Fault fault, const Path& path, bool taken) {
    if (options_.reactions[fault] == engine::Reaction::ignore || result.findings[fault]) return;
    if (!first_[fault]) first_[fault] = path;
    if (!taken) return;
    result.findings[fault] = {*first_[fault]};
    stopped_ |= options_.reactions[fault] == engine::Reaction::stop && !options_.keep_going;
  }
  void note_flags(const Edge& edge, const Path& path, bool taken) {
    if ((edge.flags & edge_flag::assertion) != 0) note(engine::Fault::assertion, path, taken);
    if ((edge.flags & edge_flag::error) != 0) note(engine::Fault::error, path, taken);
    if ((edge.flags & edge_flag::violation) != 0) note(engine::Fault::violation, path, taken);
  }

  Level expand(const Level& level) {
    Level next;
    Level paths;
    std::uint64_t transitions = 0;
    first_ = {};
    for (const auto& [state, path] : level) {
      Successors out;
      const Expansion expansion = stepper_->expand(state, out);
      if (expansion == Expansion::deadlock) note(engine::Fault::deadlock, path, true);
      const std::size_t ample = out.size();
      if (expansion == Expansion::partial) stepper_->expand_rest(state, out);
      bool excused = false;
      for (std::uint32_t i = 0; i < out.size(); ++i) {
        const Edge& edge = out.edges()[i];
        const bool taken = i < ample || !excused;
        if (edge.flags != 0) note_flags(edge, extended(path, i), taken);
        if (!edge.has_target()) continue;
        transitions += taken ? 1 : 0;
        const State target = copy(out.target(edge));
        if (depths.contains(target)) continue;
        excused |= i < ample;
        if (!paths.contains(target)) paths[target] = extended(path, i);
        if (taken) next.emplace(target, paths[target]);
      }
    }
    for (const engine::Fault fault : engine::all_faults) {
      if (stopped_ && first_[fault]) note(fault, {}, true);
    }
    if (!stopped_) result.transitions += transitions;
    return next;
  }

  std::unique_ptr<Stepper> stepper_;
  const engine::SearchOptions& options_;
  engine::PerFault<std::optional<Path>> first_;
  std::uint64_t levels_ = 0;
  bool stopped_ = false;
};

}  // namespace trawl::testing
