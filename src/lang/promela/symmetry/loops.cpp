// Loops are recognised in the automaton, so a `do` that is written by hand counts like a `for`. Turns commute
// if each field that they write is either split among them by the counter, or only accumulated (Ip and Dill
// 1996 ask the same of a loop over a scalarset).
#include "lang/promela/symmetry/loops.hpp"

#include <algorithm>
#include <set>

#include "lang/promela/ir/transitions.hpp"

namespace trawl::promela::symmetry {
namespace {

/// No index range is longer.
constexpr std::size_t most_turns = 256;
/// Keeps the search for loops linear in a program that is one huge atomic sequence.
constexpr std::size_t most_points_in_a_turn = 4096;

/// What the turns of one loop do with a field, or with all channels.
struct Uses {
  /// The positions of the subscripts that are the counter plus an offset, in every access so far.
  std::optional<std::set<std::pair<std::size_t, std::int64_t>>> split_by;
  /// The operator of each write, and for a constant its value. Op::load stands for any other access.
  std::set<std::pair<Op, std::int32_t>> ways;
  bool is_written = false;

  [[nodiscard]] bool commute() const {
    return !is_written || !split_by->empty() || (ways.size() == 1 && ways.begin()->first != Op::load);
  }
};

class TurnChecker {
 public:
  TurnChecker(const Program& program, Addresses& addresses, const Loop& loop, const std::vector<Slot>& live)
      : program_(program), addresses_(addresses), loop_(loop) {
    for (const Slot& slot : live) live_.insert(slot.variable);
  }

  bool turns_commute() {
    for (const Id id : loop_.body) add_step(program_.steps[id]);
    return !is_remote_ &&
           std::ranges::all_of(uses_, [](const auto& entry) { return entry.second.commute(); });
  }

 private:
  using Way = std::pair<Op, std::int32_t>;
  static constexpr Way plainly{Op::load, 0};
  static constexpr Id all_channels = none;

  void add_step(const Step& step) {
    read(step.guard);
    for (const Expr& value : step.values) read(value);
    if (step.uses_channel()) {
      read(step.channel);
      use_channel(step.channel, true);
    }
    for (const ReceiveField& field : step.pattern) {
      if (field.kind == ReceiveField::Kind::match) read(field.expr);
      if (field.kind == ReceiveField::Kind::store) write(field.expr, plainly);
    }
    for (const Store& store : step.stores) {
      const Expr* const added = accumulated(store);
      read(added != nullptr ? *added : store.value);
      const Op op = store.value.op == Op::subtract ? Op::add : store.value.op;
      const bool is_orderless = added != nullptr || store.value.is_constant();
      write(store.target, is_orderless ? Way{op, store.value.value} : plainly);
    }
  }

  /// The `e` of `x = x + e`, or of a like operator for which the order of such stores does not matter.
  [[nodiscard]] const Expr* accumulated(const Store& store) const {
    const Op op = store.value.op;
    const bool is_lazy = op == Op::logical_and || op == Op::logical_or;
    const bool commutes = op == Op::add || op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
    if (store.count != 1 || !(is_lazy || commutes || op == Op::subtract)) return nullptr;
    const Expr& left = store.value.operands[0];
    const Expr& right = store.value.operands[1];
    if (left == store.target) return is_lazy && may_fail(right) ? nullptr : &right;
    return right == store.target && op != Op::subtract ? &left : nullptr;
  }

  [[nodiscard]] bool may_fail(const Expr& whole) const {
    return any_node(whole, [&](const Expr& node) {
      if (node.op != Op::index) return can_fail_itself(program_, node);
      const Shifted index = as_shifted(node.operands[0]);
      return *index.base != *loop_.counter || loop_.values.front() + index.offset < 0 ||
             loop_.values.back() + index.offset >= node.value;
    });
  }

  void read(const Expr& whole) {
    for_each_node(whole, [&](const Expr& node) {
      is_remote_ = is_remote_ || node.op == Op::remote_load;
      if (node.op == Op::load) use_variable(node, plainly, false);
      if (node.op == Op::length || node.op == Op::full || node.op == Op::poll)
        use_channel(node.operands[0], false);
    });
  }

  void write(const Expr& target, Way way) {
    for (const Expr& offset : target.operands) read(offset);
    use_variable(target, way, true);
  }

  void use_variable(const Expr& load, Way way, bool writes) {
    // A local that is dead between turns carries nothing from one to the next.
    const Var& var = program_.variables[load.ref];
    if (var.elided || (var.owner != none && !live_.contains(load.ref))) return;
    const Address address = addresses_.of(load);
    std::vector<const Expr*> subscripts;
    for (const Address::Subscript& subscript : address.subscripts) subscripts.push_back(subscript.expr);
    use(uses_[address.field], subscripts, way, writes);
  }

  void use_channel(const Expr& channel, bool writes) {
    const std::optional<ChannelElement> element = as_channel_element(program_, channel);
    use(uses_[all_channels], {element ? element->subscript : nullptr}, plainly, writes);
  }

  void use(Uses& uses, const std::vector<const Expr*>& subscripts, Way way, bool writes) const {
    std::set<std::pair<std::size_t, std::int64_t>> split_by;
    for (std::size_t i = 0; i < subscripts.size(); ++i) {
      if (subscripts[i] == nullptr) continue;
      const Shifted subscript = as_shifted(*subscripts[i]);
      if (*subscript.base == *loop_.counter &&
          (!uses.split_by || uses.split_by->contains({i, subscript.offset})))
        split_by.emplace(i, subscript.offset);
    }
    uses.split_by = std::move(split_by);
    uses.ways.insert(way);
    uses.is_written = uses.is_written || writes;
  }

  const Program& program_;
  Addresses& addresses_;
  const Loop& loop_;
  std::set<Id> live_;
  std::map<Id, Uses> uses_;
  bool is_remote_ = false;
};

class LoopFinder {
 public:
  LoopFinder(const Program& program, const DeadValues& dead, Addresses& addresses)
      : program_(program),
        dead_(dead),
        addresses_(addresses),
        arrivals_(program.points.size()),
        offers_(program.steps.size()) {
    for (Id id = 0; id < program.points.size(); ++id)
      for (const Option& option : program.points[id].options) offers_[option.step].push_back(id);
    for (Id id = 0; id < program.steps.size(); ++id)
      if (!offers_[id].empty() && program.steps[id].target != none)
        arrivals_[program.steps[id].target].push_back(id);
  }

  /// With option number `again` as the one that begins a turn.
  std::optional<Loop> loop_at(Id head, std::size_t again) {
    const Point& point = program_.points[head];
    const Id test = point.options[again].step;
    const Id exit = point.options[1 - again].step;
    const Expr* const counter = counter_in(program_.steps[test].guard);
    if (counter == nullptr || !only_tests(test) || !only_tests(exit) || program_.steps[test].is_else ||
        !(point.in_d_step() || program_.proctypes[point.proctype].provided.is_true()))
      return std::nullopt;
    Loop loop{.counter = counter, .place = &program_.steps[test].place, .control = {test, exit}};
    const std::optional<std::int32_t> first = gather_turn(head, loop);
    if (!first || !count(point, *first, loop)) return std::nullopt;

    const Var& var = program_.variables[counter->ref];
    const std::vector<Slot> live_after = dead_.live_at(program_.steps[exit].target, point.proctype);
    if (var.owner != none && std::ranges::count(live_after, counter->ref, &Slot::variable) == 0)
      loop.left.clear();
    if (loop.kind != Loop::Kind::select &&
        TurnChecker(program_, addresses_, loop, dead_.live_at(head, point.proctype)).turns_commute())
      loop.kind = Loop::Kind::commuting;
    return loop;
  }

 private:
  /// The scalar variable that a guard compares with a constant.
  [[nodiscard]] const Expr* counter_in(const Expr& guard) const {
    if (guard.op < Op::equal || guard.op > Op::greater_equal || !guard.operands[1].is_constant())
      return nullptr;
    const Expr& left = guard.operands[0];
    if (left.op != Op::load || !left.operands.empty()) return nullptr;
    const Type& type = program_.variables[left.ref].type;
    return type.length == 0 && type.structure == none ? &left : nullptr;
  }

  [[nodiscard]] bool only_tests(Id id) const {
    const Step& step = program_.steps[id];
    return step.kind == Step::Kind::condition && !step.spawn && offers_[id].size() == 1;
  }

  /// The value that the step gives the counter, if it does nothing else.
  static const Expr* assigned(const Step& step, const Expr& counter) {
    const bool is_plain = step.kind == Step::Kind::assignment && !step.spawn && step.guard.is_true() &&
                          step.stores.size() == 1 && step.stores[0].count == 1;
    return is_plain && step.stores[0].target == counter ? &step.stores[0].value : nullptr;
  }

  static bool writes_variable(const Step& step, Id variable) {
    bool writes = false;
    for_each_expr(step, [&](const Expr& whole, Use use) {
      writes = writes || (use == Use::written && whole.ref == variable);
    });
    return writes;
  }

  /// A process cannot be left standing at such a point, since to block in a d_step is an error.
  [[nodiscard]] bool always_goes_on(const Point& point) const {
    const auto step_is = [&](const auto& test) {
      return std::ranges::any_of(point.options,
                                 [&](const Option& option) { return test(program_.steps[option.step]); });
    };
    return point.in_d_step() || (step_is([](const Step& step) { return !may_block(step); }) &&
                                 !step_is([&](const Step& step) { return program_.may_shake_hands(step); }));
  }

  /// Fills in the steps. Returns the counter's first value, if the turn can only be entered from the head,
  /// keeps control, and comes back by advancing the counter.
  std::optional<std::int32_t> gather_turn(Id head, Loop& loop) const {
    const Expr advanced = operation(Op::add, *loop.counter, constant(1));
    std::set<Id> points;
    std::set<Id> steps = {loop.control[0]};
    for (std::vector<Id> pending = {loop.control[0]}; !pending.empty();) {
      const Id id = pending.back();
      pending.pop_back();
      const Step& step = program_.steps[id];
      if (step.then == Step::Then::anyone || step.spawn || points.size() > most_points_in_a_turn)
        return std::nullopt;
      if (step.target == head) {
        const Expr* const value = assigned(step, *loop.counter);
        if (value == nullptr || *value != advanced) return std::nullopt;
        loop.control.push_back(id);
        continue;
      }
      if (writes_variable(step, loop.counter->ref) || !always_goes_on(program_.points[step.target]))
        return std::nullopt;
      if (id != loop.control[0]) loop.body.push_back(id);
      if (!points.insert(step.target).second) continue;
      for (const Option& option : program_.points[step.target].options)
        if (steps.insert(option.step).second) pending.push_back(option.step);
    }
    const auto within = [](const std::set<Id>& all, const std::vector<Id>& some) {
      return std::ranges::all_of(some, [&](Id id) { return all.contains(id); });
    };
    const Id start = program_.proctypes[program_.points[head].proctype].start;
    if (start == head || points.contains(start) ||
        !std::ranges::all_of(points, [&](Id id) { return within(steps, arrivals_[id]); }) ||
        !std::ranges::all_of(steps,
                             [&](Id id) { return id == loop.control[0] || within(points, offers_[id]); }))
      return std::nullopt;

    std::vector<Id> entries = arrivals_[head];
    std::erase_if(entries, [&](Id id) { return steps.contains(id); });
    if (entries.size() != 1) return std::nullopt;
    const Step& entry = program_.steps[entries[0]];
    const Expr* const first = assigned(entry, *loop.counter);
    if (first == nullptr || !first->is_constant() || entry.then == Step::Then::anyone) return std::nullopt;
    loop.control.push_back(entries[0]);
    return first->value;
  }

  /// Fills in the values. In each turn the test must be the only way on, unless the loop is a select.
  bool count(const Point& head, std::int32_t first, Loop& loop) const {
    const Step& test = program_.steps[loop.control[0]];
    const Step& exit = program_.steps[loop.control[1]];
    const bool is_free = head.options[1].outranked_by == 0 && head.options[1].group_start == 1;
    const bool selects = exit.guard.is_true() && !exit.is_else && is_free && loop.body.empty() &&
                         program_.points[test.target].options.size() == 1;
    const bool is_else =
        exit.is_else && head.options[1].step == loop.control[1] && head.options[1].outranked_by == 1;
    const Expr* const tested = counter_in(exit.guard);
    if (!selects && !is_else && (tested == nullptr || *tested != *loop.counter)) return false;
    const auto holds = [](const Expr& guard, std::int32_t value) {
      return compute(guard.op, value, guard.operands[1].value) != 0;
    };
    for (std::int32_t value = first; loop.values.size() <= most_turns && value != INT32_MAX; ++value) {
      const bool goes_on = holds(test.guard, value);
      if (loop.counter->scalar.truncate(value) != value ||
          (!selects && !is_else && holds(exit.guard, value) == goes_on))
        return false;
      if (goes_on || selects) loop.values.push_back(value);
      if (goes_on) continue;
      if (selects) loop.kind = Loop::Kind::select;
      loop.left = selects ? loop.values : std::vector{value};
      return !loop.values.empty();
    }
    return false;
  }

  const Program& program_;
  const DeadValues& dead_;
  Addresses& addresses_;
  Graph arrivals_;  ///< the steps that lead to each point
  Graph offers_;    ///< the points that offer each step
};

}  // namespace

std::vector<Loop> find_counting_loops(const Program& program, const std::vector<bool>& points,
                                      const DeadValues& dead, Addresses& addresses) {
  LoopFinder finder(program, dead, addresses);
  std::vector<Loop> loops;
  for (Id id = 0; id < points.size(); ++id) {
    if (!points[id] || program.points[id].options.size() != 2) continue;
    std::optional<Loop> loop = finder.loop_at(id, 0);
    if (!loop) loop = finder.loop_at(id, 1);
    if (loop) loops.push_back(std::move(*loop));
  }
  return loops;
}

}  // namespace trawl::promela::symmetry
