// A trail lists statements, and an edge of ours may have several. So at each state every edge is put into
// SPIN's terms, and those are taken that the trail goes on with. The claim's moves are not taken from the
// trail, since a claim moves less often where SPIN has merged statements. All of its moves are tried, which
// gives a narrow graph along the trail, and the run is a path or a lasso in that.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/components.hpp"
#include "lang/promela/run/describer.hpp"
#include "lang/promela/trail/listed_steps.hpp"
#include "lang/promela/trail/translate.hpp"
#include "model/replay.hpp"

namespace trawl::promela {
namespace {

/// pan leaves variables that are only written out of its states, so its cycle may take this many turns to
/// close for us.
constexpr std::size_t most_turns_of_cycle = 300;

class TrailReader {
 public:
  TrailReader(const System& system, const SpinTrail& trail, const Sources& sources)
      : system_(system),
        has_loop_(trail.loop.has_value()),
        ends_in_claim_(trail.claim && !trail.entries.empty() && trail.entries.back().pid == 0),
        table_(sources, SpinTable::Merging::off),
        steps_(trail, table_, sources),
        describer_(system, nullptr) {}

  Path follow() {
    Account start = describer_.initial_account();
    if ((start.flags & edge_flag::no_target) != 0) return {};
    node_for({std::move(start.target), SpinCursor(system_.program, table_), 0}, {});
    for (NodeId node = 0; !pending_.empty(); ++node, pending_.pop_front()) expand(node, pending_.front());

    if (has_loop_)
      if (std::optional<Path> lasso = find_lasso()) return *lasso;
    if (claims_failure_ && (ends_in_claim_ || has_loop_)) return path_through(*claims_failure_);
    if (models_failure_) return path_through(*models_failure_);
    if (end_) {
      Path path = path_to(*end_);
      if (has_loop_) path.loop = static_cast<std::uint32_t>(path.choices.size());
      return path;
    }
    throw TraceMismatch(
        steps_.turns_at(furthest_) > most_turns_of_cycle || steps_.at(furthest_) == nullptr
            ? "its cycle does not close"
            : fmt::format("the statement on its line {} is not possible", steps_.at(furthest_)->line));
  }

 private:
  using NodeId = Components::Node;
  struct Visit {
    State state;
    SpinCursor cursor;
    std::size_t position;
  };
  struct Link {
    NodeId source = 0;
    std::uint32_t choice = 0;
  };
  struct Node {
    Link first;  ///< by which it was reached
    std::vector<NodeId> targets;
    std::vector<std::uint32_t> choices;  ///< of each target
    bool is_accepting = false;
  };
  /// An edge in which a process moves.
  struct Candidate {
    const Account* edge;
    SpinCursor cursor;
    std::vector<SpinStep> made;

    [[nodiscard]] bool is_idle() const { return std::ranges::all_of(made, &SpinStep::is_idle); }
  };

  NodeId node_for(Visit visit, Link link) {
    State key = describer_.essence(visit.state);
    const auto [known, is_new] = ids_.try_emplace({steps_.index_of(visit.position), std::move(key)},
                                                  static_cast<NodeId>(nodes_.size()));
    if (is_new) {
      nodes_.push_back({link});
      pending_.push_back(std::move(visit));
    }
    return known->second;
  }

  void take(NodeId from, const Account& edge, const SpinCursor& cursor, std::size_t position) {
    const Link link{from, edge.index};
    const bool is_last =
        (edge.flags & edge_flag::no_target) != 0 ||
        ((edge.flags & edge_flag::assertion) != 0 && !ends_in_claim_ && steps_.may_end_at(position));
    if (is_last) return void(models_failure_ = models_failure_.value_or(link));
    const NodeId target = node_for({edge.target, cursor, position}, link);
    nodes_[from].targets.push_back(target);
    nodes_[from].choices.push_back(edge.index);
    nodes_[from].is_accepting = edge.marks != 0;
  }

  void expand(NodeId node, const Visit& visit) {
    const std::vector<Account> edges = describer_.whole_edges(visit.state);
    std::vector<Candidate> candidates;
    for (const Account& edge : edges) {
      const auto own =
          std::ranges::find_if(edge.happenings, [](const Happening& one) { return one.pid != claim_pid; });
      if (own != edge.happenings.end()) {
        Candidate& candidate = candidates.emplace_back(Candidate{&edge, visit.cursor});
        candidate.cursor.follow({own, edge.happenings.end()}, candidate.made);
      } else if ((edge.flags & edge_flag::no_target) != 0) {
        claims_failure_ = claims_failure_.value_or(Link{node, edge.index});
      }
    }
    std::size_t position = visit.position;
    for (; steps_.at(position) != nullptr; ++position) {
      furthest_ = std::max(furthest_, position);
      if (steps_.turns_at(position) > most_turns_of_cycle || take_listed(node, candidates, position)) return;
      // Only SPIN has this statement, unless it is one that does something.
      if (!steps_.at(position)->is_idle) return take_unlisted(node, candidates, position);
    }
    // The trail is over, but there may be jumps left that only we have.
    const auto only_jumps = [](const Candidate& one) {
      return one.is_idle() && one.edge->happenings.back().step->is_jump;
    };
    if (!candidates.empty() && std::ranges::all_of(candidates, only_jumps))
      take_unlisted(node, candidates, position);
    if (!end_ || candidates.empty()) end_ = node;
    for (const Account& edge : edges)
      if ((edge.flags & edge_flag::stutter) != 0 && (has_loop_ || ends_in_claim_))
        take(node, edge, visit.cursor, position);
  }

  /// The edges that go furthest with the trail. False if none goes with it.
  bool take_listed(NodeId node, const std::vector<Candidate>& candidates, std::size_t position) {
    std::vector<std::size_t> next;
    for (const Candidate& candidate : candidates)
      next.push_back(steps_.match(position, candidate.made).value_or(0));
    const std::size_t best = next.empty() ? 0 : std::ranges::max(next);
    for (std::size_t i = 0; i < next.size(); ++i)
      if (best > position && next[i] == best) take(node, *candidates[i].edge, candidates[i].cursor, best);
    return best > position;
  }

  /// A jump that only we have may be in the way, most likely of the process that is to move.
  void take_unlisted(NodeId node, const std::vector<Candidate>& candidates, std::size_t position) {
    const auto pid_of = [](const Candidate& one) { return one.edge->happenings.back().pid; };
    const ListedStep* const wanted = steps_.at(position);
    std::optional<std::uint32_t> mover;
    for (const Candidate& candidate : candidates)
      if (candidate.is_idle() && (!mover || (wanted != nullptr && pid_of(candidate) == wanted->pid)))
        mover = pid_of(candidate);
    for (const Candidate& candidate : candidates)
      if (candidate.is_idle() && pid_of(candidate) == mover)
        take(node, *candidate.edge, candidate.cursor, position);
  }

  [[nodiscard]] Path path_to(NodeId node) const {
    Path path;
    for (; node != 0; node = nodes_[node].first.source) path.choices.push_back(nodes_[node].first.choice);
    std::ranges::reverse(path.choices);
    return path;
  }

  [[nodiscard]] Path path_through(Link last) const {
    Path path = path_to(last.source);
    path.choices.push_back(last.choice);
    return path;
  }

  /// Through an accepting state of the claim, if there is such a cycle.
  [[nodiscard]] std::optional<Path> find_lasso() const {
    Components components(nodes_.size());
    components.search(
        0, [this](NodeId node) { return std::span(nodes_[node].targets); }, [](auto /*members*/) {});
    std::optional<NodeId> chosen;
    for (NodeId node = 0; node < nodes_.size(); ++node) {
      const bool is_on_cycle = std::ranges::any_of(
          nodes_[node].targets, [&](NodeId target) { return components.together(node, target); });
      if (is_on_cycle && (!chosen || (nodes_[node].is_accepting && !nodes_[*chosen].is_accepting)))
        chosen = node;
    }
    if (!chosen) return std::nullopt;

    std::map<NodeId, Link> reached;
    for (std::deque<NodeId> queue{*chosen}; !reached.contains(*chosen); queue.pop_front()) {
      const Node& from = nodes_[queue.front()];
      for (std::size_t i = 0; i < from.targets.size(); ++i)
        if (reached.try_emplace(from.targets[i], Link{queue.front(), from.choices[i]}).second)
          queue.push_back(from.targets[i]);
    }
    std::vector<std::uint32_t> backwards;
    for (NodeId node = *chosen; backwards.empty() || node != *chosen; node = reached[node].source)
      backwards.push_back(reached[node].choice);
    Path path = path_to(*chosen);
    path.loop = static_cast<std::uint32_t>(path.choices.size());
    path.choices.insert(path.choices.end(), backwards.rbegin(), backwards.rend());
    return path;
  }

  const System& system_;
  const bool has_loop_;
  const bool ends_in_claim_;
  const SpinTable table_;
  const ListedSteps steps_;
  SystemDescriber describer_;
  std::vector<Node> nodes_;
  std::map<std::pair<std::size_t, State>, NodeId> ids_;
  std::deque<Visit> pending_;  ///< of the nodes that are still to be expanded
  std::size_t furthest_ = 0;
  // The first of each way in which the run can end.
  std::optional<Link> claims_failure_;
  std::optional<Link> models_failure_;
  std::optional<NodeId> end_;
};

}  // namespace

Path read_trail(const System& system, const SpinTrail& trail, const Sources& sources) {
  return TrailReader(system, trail, sources).follow();
}

}  // namespace trawl::promela
