// A process's future includes that of each process which it may still start. Putting the arguments of the
// `run` in the place of the parameters says which channels and elements that one will use, as a procedure's
// summary is bound at its call (Sharir and Pnueli 1981). Where an argument depends on a loop's counter, the
// loop is run through, so that only the `run`s that are left count.
#include "lang/promela/reduce/futures.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "lang/promela/ir/graph.hpp"

namespace trawl::promela {
namespace {

/// A recursive `run` can double a selector each time round.
constexpr std::size_t largest_selector = 32;
/// Each turn of a loop starts a process, so a counter that goes further is no index of theirs.
constexpr std::int32_t counter_values = most_processes + 1;
/// Pairs of a point and a counter's value, over all counters.
constexpr std::size_t most_unrolled_points = 1 << 15;

/// The value that a variable has at some point.
struct Known {
  Id variable = none;
  std::int32_t value = 0;
};

Expr with_value(Expr expr, Known known) {
  for_each_node(expr, [&](Expr& node) {
    if (node.op == Op::load && node.ref == known.variable) node = constant(known.value);
    fold(node);
  });
  return expr;
}

/// What is left of the value in a variable of this type.
std::optional<Expr> stored_as(Scalar scalar, Expr value) {
  if (value.is_constant()) return constant(scalar.truncate(value.value));
  const bool fits =
      scalar.bits == 32 || (value.op == Op::load && value.scalar == scalar) || value.op == Op::own_channel;
  if (fits) return value;
  if (scalar.is_signed) return std::nullopt;
  return operation(Op::bit_and, std::move(value), constant(scalar.truncate(-1)));
}

/// Null unless just one initialiser gives the loaded scalar its first value.
const Store* initialiser_of(const Proctype& proctype, const Expr& load) {
  const Store* found = nullptr;
  for (const Store& store : proctype.initialisers) {
    if (store.target.ref != load.ref) continue;
    if (store.count != 1 || !store.target.operands.empty() || !load.operands.empty()) return nullptr;
    if (store.target.value == load.value && std::exchange(found, &store) != nullptr) return nullptr;
  }
  return found;
}

bool names_own_channel(const Proctype& proctype, const Expr& selector) {
  if (selector.op == Op::add) return selector.operands[0].op == Op::own_channel;
  const Store* const initialiser = selector.op == Op::load ? initialiser_of(proctype, selector) : nullptr;
  return (initialiser != nullptr ? initialiser->value : selector).op == Op::own_channel;
}

/// An expression of a new process, in the terms of the one that starts it.
std::optional<Expr> before_start(Expr expr, const Proctype& child, const Spawn& spawn, std::size_t& room) {
  if (room == 0 || expr.op >= Op::pid) return std::nullopt;
  --room;
  if (expr.op != Op::load) {
    for (Expr& operand : expr.operands) {
      std::optional<Expr> bound = before_start(std::move(operand), child, spawn, room);
      if (!bound) return std::nullopt;
      operand = std::move(*bound);
    }
    return expr;
  }
  if (const Store* const initialiser = initialiser_of(child, expr)) {
    std::optional<Expr> value = before_start(initialiser->value, child, spawn, room);
    return value ? stored_as(expr.scalar, std::move(*value)) : std::nullopt;
  }
  for (std::size_t i = 0; i < spawn.arguments.size(); ++i)
    if (const Expr& parameter = child.parameters[i];
        parameter.ref == expr.ref && parameter.value == expr.value && expr.operands.empty())
      return stored_as(expr.scalar, spawn.arguments[i]);
  return std::nullopt;
}

class FutureFinder {
 public:
  FutureFinder(const System& system, const StableValues& stable, Footprints& footprints)
      : system_(system),
        program_(system.program),
        stable_(stable),
        footprints_(footprints),
        follows_arguments_(system.request.reductions.edition >= 2) {
    std::uint32_t channels = static_cast<std::uint32_t>(program_.channels.size());
    for (const Proctype& proctype : program_.proctypes) {
      channels_before_.push_back(proctype.instances == 1 ? channels : none);
      channels += proctype.instances * static_cast<std::uint32_t>(proctype.channels.size());
    }
    for (const Step& step : program_.steps)
      if (step.spawn) channels_before_[step.spawn->proctype] = none;
  }

  void find() {
    std::map<Id, std::vector<Id>> counted;
    for (Id id = 0; id < program_.steps.size() && follows_arguments_; ++id)
      if (const Id counter = counter_of(program_.steps[id]); counter != none) counted[counter].push_back(id);
    std::vector<Footprint> own;
    if (!counted.empty()) own = footprints_.futures;
    spread(footprints_.futures, {});
    if (counted.empty()) return;

    std::vector<std::pair<Id, Selected>> tables;
    std::vector<bool> is_tabled(program_.steps.size());
    for (const auto& [counter, starts] : counted)
      if (unroll(counter, starts, tables))
        for (const Id start : starts) is_tabled[start] = true;
    spread(own, is_tabled);
    for (auto& [point, table] : tables)
      footprints_.add(own[point], program_.points[point].proctype, std::move(table));
    footprints_.futures = std::move(own);
  }

 private:
  /// Without `left_out`, it works out the new processes' futures too. With it, it takes those as they are.
  void spread(std::vector<Footprint>& futures, const std::vector<bool>& left_out) {
    const auto points = static_cast<Id>(program_.points.size());
    Graph next(points);
    // After the points, the graph has a node for each `run`.
    std::vector<const Step*> starts;
    for (Id id = 0; id < points; ++id) {
      for (const Option& option : program_.points[id].options) {
        const Step& step = program_.steps[option.step];
        if (step.target != none) next[id].push_back(step.target);
        if (!step.spawn) continue;
        if (left_out.empty()) {
          next[id].push_back(points + static_cast<Id>(starts.size()));
          starts.push_back(&step);
        } else if (!left_out[option.step]) {
          futures[id] |= future_of_child(step);
        }
      }
    }
    for (const Step* const step : starts) next.push_back({program_.proctypes[step->spawn->proctype].start});
    futures.resize(next.size());
    propagate_backward(next, [&](Id node, Id successor) {
      const Footprint before = futures[node];
      futures[node] |= node < points ? futures[successor] : future_of_child(*starts[node - points]);
      return futures[node] != before;
    });
    futures.resize(points);
  }

  /// In the terms of the step's own proctype. With a counter's value, nothing in it is Selected.
  Footprint future_of_child(const Step& step, Known known = {}) {
    const Id id = step.spawn->proctype;
    const Proctype& child = program_.proctypes[id];
    const Footprint future = footprints_.futures[child.start];
    if (!follows_arguments_) return {footprints_.widest(future, id)};
    Footprint bound{future.fixed};
    for (std::uint64_t bits = future.selected; bits != 0; bits &= bits - 1) {
      const Selected& selected = footprints_.selected[id][static_cast<std::size_t>(std::countr_zero(bits))];
      // No process that exists now will ever hold a channel of the new one.
      if (!system_.channel_escape && names_own_channel(child, selected.selector)) continue;
      std::optional<Expr> selector = selector_in(step, selected.selector, known);
      if (selector && selector->is_constant()) {
        bound.fixed |= selected.at(selector->value);
      } else if (selector && known.variable == none && stable_.contains(*selector)) {
        footprints_.add(bound, step.proctype, {std::move(*selector), selected.by_value, selected.any});
      } else {
        bound.fixed |= selected.any;
      }
    }
    return bound;
  }

  [[nodiscard]] std::optional<Expr> selector_in(const Step& step, const Expr& of_child, Known known) const {
    std::size_t room = largest_selector;
    std::optional<Expr> selector =
        before_start(of_child, program_.proctypes[step.spawn->proctype], *step.spawn, room);
    if (!selector) return std::nullopt;
    if (const std::uint32_t before = channels_before_[step.proctype]; before != none)
      for_each_node(*selector, [&](Expr& node) {
        if (node.op == Op::own_channel) node = constant(static_cast<std::int32_t>(before) + node.value + 1);
      });
    return with_value(std::move(*selector), known);
  }

  /// A plain local that changes, in the arguments of the step's `run`.
  [[nodiscard]] Id counter_of(const Step& step) const {
    Id counter = none;
    if (!step.spawn || step.target == none) return none;
    for (const Expr& argument : step.spawn->arguments) {
      for_each_node(argument, [&](const Expr& node) {
        if (node.op != Op::load || counter != none || stable_.contains(node)) return;
        const Var& var = program_.variables[node.ref];
        if (var.owner != none && var.type.structure == none && var.type.length == 0 && !var.named_in_c &&
            !var.scratch)
          counter = node.ref;
      });
    }
    return counter;
  }

  /// Nothing if it depends on more than the counter.
  [[nodiscard]] static std::optional<std::int32_t> value_after(std::span<const Store> stores,
                                                               std::span<const Slot> resets, Known known) {
    for (const Store& store : stores) {
      if (store.target.ref != known.variable) continue;
      const Expr value = with_value(store.value, known);
      if (!value.is_constant()) return std::nullopt;
      known.value = store.target.scalar.truncate(value.value);
    }
    if (std::ranges::count(resets, known.variable, &Slot::variable) > 0) known.value = 0;
    return known.value >= 0 && known.value < counter_values ? std::optional(known.value) : std::nullopt;
  }

  /// Gives each point from which one of `starts` may follow a table: by the counter's value, what the
  /// processes that they will still start can do. False, with nothing added, if the counter cannot be
  /// followed.
  bool unroll(Id counter, const std::vector<Id>& starts, std::vector<std::pair<Id, Selected>>& tables) {
    const Var& var = program_.variables[counter];
    const Proctype& owner = program_.proctypes[var.owner];
    const std::optional<std::int32_t> first = value_after(owner.initialisers, owner.resets, {counter});
    if (!first || std::ranges::count(owner.parameters, counter, &Expr::ref) > 0) return false;

    using Node = std::pair<Id, std::int32_t>;
    std::vector<Node> nodes{{owner.start, *first}};
    std::map<Node, Id> numbers{{nodes[0], 0}};
    Graph next;
    std::vector<Access> started;
    for (Id node = 0; node < nodes.size(); ++node) {
      const Known known{counter, nodes[node].second};
      next.emplace_back();
      started.emplace_back();
      for (const Option& option : program_.points[nodes[node].first].options) {
        const Step& step = program_.steps[option.step];
        if (++unrolled_ > most_unrolled_points) return false;
        if (step.target == none || with_value(step.guard, known) == constant(0)) continue;
        if (std::ranges::binary_search(starts, option.step))
          started[node] |= future_of_child(step, known).fixed;
        const std::optional<std::int32_t> value = value_after(step.stores, step.resets, known);
        if (!value || std::ranges::any_of(step.pattern, [&](const ReceiveField& field) {
              return field.kind == ReceiveField::Kind::store && field.expr.ref == counter;
            }))
          return false;
        const auto [entry, is_new] =
            numbers.try_emplace({step.target, *value}, static_cast<Id>(nodes.size()));
        if (is_new) nodes.push_back(entry->first);
        next[node].push_back(entry->second);
      }
    }
    propagate_backward(next, [&](Id node, Id successor) {
      const Access before = started[node];
      return (started[node] |= started[successor]) != before;
    });

    // The map has each point's values together, in rising order. A value that it lacks never occurs there.
    for (auto entry = numbers.begin(); entry != numbers.end();) {
      const Id point = entry->first.first;
      Selected table{{.op = Op::load, .scalar = var.type.scalar, .ref = counter}};
      for (; entry != numbers.end() && entry->first.first == point; ++entry) {
        table.by_value.resize(static_cast<std::size_t>(entry->first.second));
        table.any |= table.by_value.emplace_back(started[entry->second]);
      }
      if (table.any != Access{}) tables.emplace_back(point, std::move(table));
    }
    return true;
  }

  const System& system_;
  const Program& program_;
  const StableValues& stable_;
  Footprints& footprints_;
  const bool follows_arguments_;
  /// By proctype, the channels that exist before its process does; none unless that is always the same.
  std::vector<std::uint32_t> channels_before_;
  std::size_t unrolled_ = 0;
};

}  // namespace

void find_futures(const System& system, const StableValues& stable, Footprints& footprints) {
  FutureFinder(system, stable, footprints).find();
}

}  // namespace trawl::promela
