// Most loops inside an `atomic` count to a bound, and so never repeat a state. This proves that from the
// text, in the manner of a lexicographic ranking function (Floyd 1967; Alias, Darte, Feautrier and Gonnord
// 2010): in each strongly connected component of the steps, drop one that no cycle of states can take, and
// look again at what is left.
#include "lang/promela/ir/inner_cycles.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "lang/promela/ir/transitions.hpp"

namespace trawl::promela {
namespace {

/// The work allowed: a fixed part, so that it is ample for small models, and some visits of each node.
constexpr std::size_t least_effort = 1 << 20;
constexpr std::size_t effort_per_node = 32;

std::int32_t greatest(Scalar scalar) {
  return static_cast<std::int32_t>((std::int64_t{1} << (scalar.bits - (scalar.is_signed ? 1 : 0))) - 1);
}
std::int32_t least(Scalar scalar) { return scalar.is_signed ? -greatest(scalar) - 1 : 0; }

/// `v = v + 1` or `v = v - 1`, of one fixed scalar.
bool counts(const Store& store) {
  const Expr& value = store.value;
  return store.target.operands.empty() && store.count == 1 &&
         (value.op == Op::add || value.op == Op::subtract) && value.operands[0] == store.target &&
         value.operands[1] == constant(1);
}

/// Whether `counter` has a value for which the guard is false, whatever the rest of the state is.
bool stops(const Expr& guard, const Expr& counter) {
  if (guard.op == Op::logical_and)
    return stops(guard.operands[0], counter) || stops(guard.operands[1], counter);
  if (guard.op < Op::equal || guard.op > Op::greater_equal) return false;
  const bool is_left = guard.operands[0] == counter;
  if (!is_left && guard.operands[1] != counter) return false;
  const Expr& bound = guard.operands[is_left ? 1 : 0];
  if (!bound.is_constant())
    return bound.op == Op::load && (guard.op == Op::less || guard.op == Op::greater) &&
           least(bound.scalar) >= least(counter.scalar) && greatest(bound.scalar) <= greatest(counter.scalar);
  const std::int32_t low = least(counter.scalar);
  const std::int32_t high = greatest(counter.scalar);
  return std::ranges::any_of(
      std::array{low, high, std::clamp(bound.value, low, high)}, [&](std::int32_t value) {
        return (is_left ? compute(guard.op, value, bound.value) : compute(guard.op, bound.value, value)) == 0;
      });
}

/// A part of the graph of continuations(), with nodes numbered afresh.
struct Part {
  std::vector<Id> nodes;
  Graph edges;
};

class CycleFinder {
 public:
  explicit CycleFinder(const Program& program) : program_(program) {}

  std::vector<bool> find() {
    Part whole{.edges = continuations(program_)};
    for (Id node = 0; node < whole.edges.size(); ++node) whole.nodes.push_back(node);
    // Running out only leaves loops unproven, and keeps the time linear.
    effort_ = effort_per_node * whole.nodes.size() + least_effort;
    add_components(whole);
    std::vector<bool> found;
    while (!pending_.empty()) {
      Part part = std::move(pending_.back());
      pending_.pop_back();
      if (is_deterministic(part)) continue;
      if (drop_counting_step(part)) {
        add_components(part);
        continue;
      }
      found.resize(program_.steps.size());
      for (const Id node : part.nodes)
        if (node < found.size()) found[node] = true;
    }
    return found;
  }

 private:
  [[nodiscard]] const Step* step_of(Id node) const {
    return node < program_.steps.size() ? &program_.steps[node] : nullptr;
  }
  [[nodiscard]] bool is_channel(Id node) const {
    return node >= program_.steps.size() + program_.points.size();
  }

  void add_components(const Part& part) {
    const std::vector<Id> component = components(part.edges);
    std::map<Id, Part> parts;
    std::vector<Id> number(part.nodes.size());
    for (Id i = 0; i < part.nodes.size(); ++i) {
      if (std::ranges::none_of(part.edges[i], [&](Id next) { return component[next] == component[i]; }))
        continue;
      std::vector<Id>& nodes = parts[component[i]].nodes;
      number[i] = static_cast<Id>(nodes.size());
      nodes.push_back(i);
    }
    for (auto& [leader, made] : parts) {
      for (Id& node : made.nodes) {
        made.edges.emplace_back();
        for (const Id next : part.edges[node])
          if (component[next] == leader) made.edges.back().push_back(number[next]);
        node = part.nodes[node];
      }
      pending_.push_back(std::move(made));
    }
  }

  /// A cycle that can be left has a state with two moves.
  [[nodiscard]] bool is_deterministic(const Part& part) const {
    return std::ranges::all_of(part.nodes, [&](Id node) {
      if (step_of(node) != nullptr || is_channel(node)) return !is_channel(node);
      return std::ranges::all_of(
          program_.points[node - program_.steps.size()].options,
          [](const Option& option) { return option.outranked_by >= option.group_start; });
    });
  }

  /// If one counting step is all that writes a variable, a cycle of states through that step takes the
  /// variable through all its values.
  bool drop_counting_step(Part& part) {
    // Past a handshake, the same local may be another process's.
    if (std::ranges::any_of(part.nodes, [&](Id node) { return is_channel(node); })) return false;
    std::unordered_map<Id, std::size_t> writes;
    for (const Id node : part.nodes) {
      const Step* const step = step_of(node);
      if (step == nullptr) continue;
      if (step->kind == Step::Kind::c_code) return false;
      for_each_expr(*step, [&](const Expr& whole, Use use) {
        if (use == Use::written) ++writes[whole.ref];
      });
    }
    for (Id i = 0; i < part.nodes.size() && effort_ > part.nodes.size(); ++i) {
      const Step* const step = step_of(part.nodes[i]);
      if (step == nullptr || step->stores.size() != 1 || !counts(step->stores[0])) continue;
      const Expr& counter = step->stores[0].target;
      if (writes[counter.ref] != 1) continue;
      effort_ -= part.nodes.size();
      // The values of an int are more than the states that one transition may have.
      if (counter.scalar.bits < 32 && returns_unstopped(part, i, counter)) continue;
      part.edges[i].clear();
      return true;
    }
    return false;
  }

  /// Whether a way from `start` back to it passes no guard that stops the counter.
  [[nodiscard]] bool returns_unstopped(const Part& part, Id start, const Expr& counter) const {
    std::vector<bool> seen(part.nodes.size());
    for (std::vector<Id> pending = part.edges[start]; !pending.empty() && !seen[start];) {
      const Id i = pending.back();
      pending.pop_back();
      const Step* const step = step_of(part.nodes[i]);
      if (seen[i] || (step != nullptr && stops(step->guard, counter))) continue;
      seen[i] = true;
      pending.insert(pending.end(), part.edges[i].begin(), part.edges[i].end());
    }
    return seen[start];
  }

  const Program& program_;
  std::vector<Part> pending_;
  std::size_t effort_ = 0;
};

}  // namespace

std::vector<bool> steps_on_inner_cycles(const Program& program) {
  const bool has_atomic =
      std::ranges::any_of(program.steps, [](const Step& step) { return step.then == Step::Then::atomic; });
  return has_atomic ? CycleFinder(program).find() : std::vector<bool>();
}

}  // namespace trawl::promela
