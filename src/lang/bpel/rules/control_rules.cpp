#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/rules/rules.hpp"

namespace trawl::bpel {
namespace {

using ActivityKind = Activity::Kind;
using Graph = std::vector<std::vector<std::uint32_t>>;

std::vector<bool> reached_from(const Graph& graph, std::vector<std::uint32_t> waiting) {
  std::vector<bool> reached(graph.size());
  while (!waiting.empty()) {
    const std::uint32_t node = waiting.back();
    waiting.pop_back();
    if (!reached[node]) waiting.insert(waiting.end(), graph[node].begin(), graph[node].end());
    reached[node] = true;
  }
  return reached;
}

Graph reversed(const Graph& graph) {
  Graph result(graph.size());
  for (std::uint32_t node = 0; node < graph.size(); ++node)
    for (const std::uint32_t target : graph[node]) result[target].push_back(node);
  return result;
}

/// Those that lie on a cycle or behind one, which a topological sort leaves over.
std::vector<bool> unsorted_nodes(const Graph& graph) {
  std::vector<std::size_t> entering(graph.size());
  for (const std::vector<std::uint32_t>& targets : graph)
    for (const std::uint32_t target : targets) ++entering[target];
  std::vector<bool> left(graph.size(), true);
  std::vector<std::uint32_t> free;
  for (std::uint32_t node = 0; node < graph.size(); ++node)
    if (entering[node] == 0) free.push_back(node);
  while (!free.empty()) {
    const std::uint32_t node = free.back();
    free.pop_back();
    left[node] = false;
    for (const std::uint32_t target : graph[node])
      if (--entering[target] == 0) free.push_back(target);
  }
  return left;
}

class ControlRules {
 public:
  /// The graph has a node for the start and one for the end of each activity, and an edge to what must
  /// follow.
  explicit ControlRules(const Process& process) : process_(process), order_(2 * process.activities.size()) {
    for (ActivityId id = 0; id < process.activities.size(); ++id) {
      order_[start_of(id)].push_back(end_of(id));
      for (ActivityId before = nothing; const ActivityId child : at(id).children) {
        const bool follows = at(id).kind == ActivityKind::sequence && before != nothing;
        order_[follows ? end_of(before) : start_of(id)].push_back(start_of(child));
        order_[end_of(child)].push_back(end_of(id));
        before = child;
      }
    }
    for (const Link& link : process.links) order_[end_of(link.source)].push_back(start_of(link.target));
    reverse_order_ = reversed(order_);
  }

  void check_links() const {
    std::set<std::pair<ActivityId, ActivityId>> ends;
    for (const Link& link : process_.links) {
      if (!ends.emplace(link.source, link.target).second)
        refuse(at(link.target).place, 67,
               fmt::format("another link than {} joins the same two activities", link.name));
      check_handler_crossing(link);
    }
    const std::vector<bool> unsorted = unsorted_nodes(order_);
    for (const Link& link : process_.links)
      if (unsorted[end_of(link.source)] && reached_from(order_, {start_of(link.target)})[end_of(link.source)])
        refuse(at(link.target).place, 72,
               fmt::format("the link {} closes a cycle: its source cannot end before its target begins",
                           link.name));
    check_peer_scopes();
  }

  void check_starts(const Dialect& dialect) const {
    std::vector<ActivityId> starts;
    std::set<ActivityId> starting_scopes;
    std::vector<std::uint32_t> afterwards;
    for (ActivityId id = 0; id < process_.activities.size(); ++id) {
      if (!at(id).takes_request() || !at(id).creates_instance) continue;
      starts.push_back(id);
      afterwards.push_back(at(id).kind == ActivityKind::receive ? end_of(id) : start_of(id + 1));
      for (ActivityId scope = process_.scope_around(id);
           scope != nothing && starting_scopes.insert(scope).second;)
        scope = process_.scope_around(scope);
    }
    // Their handlers wait for the instance, and so does what a link from a handler leads to.
    for (const ActivityId scope : starting_scopes)
      for (const ActivityId child : at(scope).children)
        if (is_handler(child)) afterwards.push_back(start_of(child));
    if (starts.empty() && dialect.is_strict)
      refuse(at(0).place, 15, "no <receive> or <pick> creates an instance",
             "give the first one createInstance=\"yes\"");
    if (starts.empty()) return;
    const std::vector<bool> is_later = reached_from(order_, afterwards);
    for (ActivityId id = 1; id < process_.activities.size(); ++id) {
      const Activity& activity = at(id);
      if (activity.creates_instance && (is_later[start_of(id)] || is_in_handler(id)))
        refuse(activity.place, 56, "this start activity comes after another activity",
               "leave out its createInstance");
      const bool only_holds = activity.kind == ActivityKind::scope || activity.kind == ActivityKind::flow ||
                              activity.kind == ActivityKind::sequence ||
                              activity.element == "extensionActivity";
      if (!only_holds && !activity.creates_instance && !is_later[start_of(id)] && !is_in_handler(id))
        refuse(activity.place, 56,
               fmt::format("this <{}> could run before a start activity has created the instance",
                           activity.element));
    }
    check_start_correlations(starts);
  }

  void check_exchanges() const {
    // By partner link and operation, the requests whose reply the text has not come to.
    std::multimap<std::pair<std::string, std::string>, ActivityId> open;
    std::map<std::string, std::size_t> replies_left;
    for (const Activity& one : process_.activities)
      replies_left[one.request_key] += one.kind == ActivityKind::reply ? 1 : 0;
    for (ActivityId id = 0; id < process_.activities.size(); ++id) {
      const Activity& one = at(id);
      if (!one.is_two_way || one.kind == ActivityKind::invoke || is_in_handler(id)) continue;
      auto [earlier, last] = open.equal_range({one.partner_link, one.operation});
      while (earlier != last) {
        const Activity& first = at(earlier->second);
        const bool is_same = first.request_key == one.request_key;
        const bool overlaps =
            one.takes_request() && (first.exchange.empty() || one.exchange.empty()) &&
            !has_own_default(one) && follows(earlier->second, id) &&
            std::min(replies_left[first.request_key], replies_left[one.request_key]) > (is_same ? 1U : 0U);
        if (overlaps && !is_answered_between(earlier->second, id))
          refuse(one.place, 60, fmt::format("an earlier request for {} is still open here", one.operation),
                 "pair each with its reply by a messageExchange");
        const bool is_closed = overlaps || (one.kind == ActivityKind::reply && is_same);
        earlier = is_closed ? open.erase(earlier) : std::next(earlier);
      }
      if (one.takes_request()) open.emplace(std::pair(one.partner_link, one.operation), id);
      if (one.kind == ActivityKind::reply) --replies_left[one.request_key];
    }
  }

  /// A reply that no request can pair with, because one of them names an exchange that the other lacks or
  /// that is another of the same name.
  void check_exchange_scopes() const {
    const auto operation_of = [](const Activity& one) {
      return std::tuple(one.partner_link, one.link_scope, one.operation);
    };
    std::set<std::string> asked, answered;
    for (const Activity& one : process_.activities)
      if (one.takes_request() || one.kind == ActivityKind::reply)
        (one.takes_request() ? asked : answered).insert(one.request_key);
    // For each operation that is received, an exchange in which it is never answered.
    std::map<decltype(operation_of(at(0))), std::string> unanswered;
    for (const Activity& one : process_.activities) {
      if (!one.takes_request()) continue;
      std::string& name = unanswered[operation_of(one)];
      if (name.empty() && !answered.contains(one.request_key)) name = one.exchange;
    }
    for (const Activity& one : process_.activities) {
      if (one.kind != ActivityKind::reply || asked.contains(one.request_key)) continue;
      const auto found = unanswered.find(operation_of(one));
      if (found != unanswered.end() && !(one.exchange + found->second).empty())
        refuse(one.place, 61,
               fmt::format("the message exchange '{}' does not pair this reply with a request",
                           one.exchange.empty() ? found->second : one.exchange),
               "name it in both, and declare it once, in a scope around both");
    }
  }

 private:
  const Activity& at(ActivityId id) const { return process_.activities[id]; }
  static std::uint32_t start_of(ActivityId id) { return 2 * id; }
  static std::uint32_t end_of(ActivityId id) { return 2 * id + 1; }

  /// Whether the second can only begin after the first, which comes earlier in the text.
  bool follows(ActivityId first, ActivityId second) const {
    while (!process_.contains(first, second)) first = at(first).parent;
    return at(first).kind == ActivityKind::sequence || at(first).kind == ActivityKind::on_message;
  }

  /// By a reply that stands elsewhere in the text: in a handler, or where a link puts it first.
  bool is_answered_between(ActivityId request, ActivityId next) const {
    const std::vector<bool> before_request = reached_from(reverse_order_, {start_of(request)}),
                            before_next = reached_from(reverse_order_, {start_of(next)});
    for (ActivityId id = 0; id < process_.activities.size(); ++id)
      if (before_next[end_of(id)] && !before_request[end_of(id)] && at(id).kind == ActivityKind::reply &&
          at(id).request_key == at(request).request_key)
        return true;
    return false;
  }

  /// Each branch of a parallel loop has a default exchange of its own.
  bool has_own_default(const Activity& one) const {
    return one.exchange.empty() && one.request_scope != 0 &&
           at(at(one.request_scope).parent).kind == ActivityKind::for_each;
  }

  bool is_handler(ActivityId id) const {
    return at(at(id).parent).kind == ActivityKind::scope && id != at(id).parent + 1;
  }

  bool is_in_handler(ActivityId id) const {
    for (; id != 0; id = at(id).parent)
      if (is_handler(id)) return true;
    return false;
  }

  void check_handler_crossing(const Link& link) const {
    for (ActivityId id = link.target; id != link.flow; id = at(id).parent)
      if (is_handler(id))
        refuse(at(link.target).place, 71, fmt::format("the link {} enters a handler", link.name));
    for (ActivityId id = link.source; id != link.flow; id = at(id).parent)
      if (is_handler(id) && process_.contains(at(id).parent, link.target))
        refuse(at(link.target).place, 71,
               fmt::format("the link {} leads from a handler into its own scope", link.name));
  }

  void check_peer_scopes() const {
    // Only a scope that a link enters or leaves can close a cycle.
    std::set<ActivityId> linked;
    for (const Link& link : process_.links)
      for (const auto& [inside, outside] : {std::pair(link.source, link.target), {link.target, link.source}})
        for (ActivityId id = inside; !process_.contains(id, outside); id = at(id).parent)
          if (at(id).kind == ActivityKind::scope) linked.insert(id);
    Graph depends(process_.activities.size());
    for (const ActivityId scope : linked) {
      const std::vector<bool> is_later = reached_from(order_, {start_of(scope)});
      for (const ActivityId peer : linked)
        if (peer != scope && process_.scope_around(peer) == process_.scope_around(scope) &&
            std::count(is_later.begin() + start_of(peer), is_later.begin() + start_of(at(peer).end), true) !=
                0)
          depends[scope].push_back(peer);
    }
    for (const ActivityId scope : linked)
      if (!depends[scope].empty() && reached_from(depends, depends[scope])[scope])
        refuse(at(scope).place, 82,
               "this scope and one beside it each have an activity that waits for the other");
  }

  void check_start_correlations(const std::vector<ActivityId>& starts) const {
    const auto activity_of = [this](ActivityId id) {
      return at(id).kind == ActivityKind::receive ? id : at(id).parent;
    };
    if (activity_of(starts.front()) == activity_of(starts.back())) return;
    std::map<VariableId, std::size_t> uses;
    for (const ActivityId id : starts)
      for (const Correlation& correlation : at(id).received.correlations) ++uses[correlation.set];
    if (!uses.empty() &&
        std::ranges::none_of(uses, [&](const auto& one) { return one.second >= starts.size(); }))
      refuse(at(starts.back()).place, 57, "the start activities have no correlation set in common");
    for (const ActivityId id : starts)
      for (const Correlation& correlation : at(id).received.correlations)
        if (uses[correlation.set] >= starts.size() && correlation.initiate != Correlation::Initiate::join)
          refuse(at(id).place, 57, "a set that the start activities share needs initiate=\"join\"");
  }

  const Process& process_;
  Graph order_;
  Graph reverse_order_;
};

void check_compensation_target(const Process& process, const Activity& compensate) {
  const Activity* found = nullptr;
  const Activity& owner = process.activities[compensate.owner];
  for (const ActivityId holder : owner.children) {
    if (holder != compensate.owner + 1 && process.activities[holder].first_lane == nothing) continue;
    for (ActivityId id = holder; id < process.activities[holder].end; ++id)
      if (const Activity& one = process.activities[id]; one.name == compensate.target &&
                                                        process.scope_around(id) == compensate.owner &&
                                                        (found == nullptr || one.kind == ActivityKind::scope))
        found = &one;
  }
  if (found == nullptr)
    refuse(
        compensate.place, 77,
        fmt::format("there is no scope '{}' directly within the scope of this handler", compensate.target));
  const auto has_handler = [](const Activity& one) {
    return one.kind == ActivityKind::scope && (one.compensation != nothing || !one.faults.empty());
  };
  if (found->kind != ActivityKind::scope ||
      std::none_of(found, process.activities.data() + found->end, has_handler))
    refuse(compensate.place, 78, fmt::format("'{}' is no scope or invoke with a handler", compensate.target));
}

}  // namespace

void check_control_flow(const Process& process, const Dialect& dialect) {
  if (!dialect.is_second) return;
  const ControlRules rules(process);
  rules.check_links();
  if (dialect.is_executable) rules.check_starts(dialect);
  if (dialect.is_strict) {
    rules.check_exchanges();
    rules.check_exchange_scopes();
  }
  for (const Activity& activity : process.activities)
    if (activity.kind == ActivityKind::compensate && !activity.target.empty())
      check_compensation_target(process, activity);
}

}  // namespace trawl::bpel
