#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_set>

#include "lang/promela/run/atomic_graph.hpp"

namespace trawl::promela {

/// Lists the edges of a transition whose inner states have a cycle. Such a transition has ways without
/// number, so of those that the request cannot tell apart one stands for all.
class DistinctWays final : public WalkVisitor {
 public:
  /// Each pass is one walk, and lists what the passes before it have not. A request that asks for more thus
  /// only appends edges, and a path of one request is a path of the other.
  enum class Pass : std::uint8_t {
    exits,   ///< one way to each target, and an error for a state that has no way out
    events,  ///< one for each sequence of events
    loops,   ///< one into each kind of endless run, for each sequence of events
    actors,  ///< one for each set of processes that take part
  };
  static constexpr std::size_t passes = 4;

  /// Where the walk starts.
  struct Origin {
    StateView state;    ///< the one being expanded
    StateView reached;  ///< if that is an inside state, where its transition has got to
    std::uint32_t pid = 0;
    bool timeout = false;
  };

  DistinctWays(AtomicGraph& graph, const System& system, const Machine& machine, const Effects& effects,
               Origin origin);

  /// Prepares for a walk, whose edges go to `write`. Returns false if the request has no use for it.
  bool begin(Pass pass, std::function<void(Run&)> write);

  bool enter(Run& run) override;
  void leave() override { path_.pop_back(); }
  void arrive(Run& run) override;

 private:
  /// What a way has done so far.
  struct Prefix {
    std::size_t happenings = 0;
    Id events = 0;  ///< the same number for the same sequence
    bool is_mid_line = false;
    /// The events on inner cycles that it has given. It is cut at the first that leaves no line unfinished.
    std::uint32_t repeatable_events = 0;
  };

  Prefix extended(const Run& run);
  void offer_loops(Id node, const Prefix& prefix, const Run& run);
  void offer(Run& run, Id events);

  AtomicGraph& graph_;
  const System& system_;
  const Machine& machine_;
  const Effects& effects_;
  Origin origin_;
  std::vector<bool> ways_out_;
  std::vector<AtomicGraph::Loop> loops_;
  std::multimap<Id, std::size_t> loops_by_anchor_;
  std::map<std::pair<Id, std::string>, Id> sequences_;
  std::unordered_set<std::string> written_;
  std::set<std::pair<Id, std::uint8_t>> written_loops_;

  Pass pass_ = Pass::exits;
  std::function<void(Run&)> write_;
  std::vector<Prefix> path_;
  std::set<std::tuple<Id, Id, std::uint64_t>> entered_;
};

}  // namespace trawl::promela
