// Promela has no scalarsets, so they are inferred, by unification (Steensgaard 1996; for Promela, Donaldson
// and Miller 2008). Copying, sending, comparing and subscripting join sorts. Any other use freezes them.
#include "lang/promela/symmetry/typing.hpp"

#include <algorithm>
#include <numeric>

#include "lang/promela/symmetry/channel_flow.hpp"
#include "lang/promela/symmetry/loops.hpp"
#include "lang/promela/symmetry/removal.hpp"

namespace trawl::promela::symmetry {
namespace {

class Typer {
 public:
  Typer(const System& system, const Roster& roster, Typing& typing)
      : program_(system.program),
        roster_(roster),
        typing_(typing),
        sorts_(typing.sorts),
        flow_(program_, typing.addresses),
        is_control_(program_.steps.size()) {}

  void infer(const DeadValues& dead) {
    for (const Loop& loop : find_counting_loops(program_, roster_.settled_points, dead, typing_.addresses))
      add_loop(loop);
    for (const Expr& atom : program_.atoms) condition(atom);
    for (Id id = 0; id < program_.points.size(); ++id)
      if (roster_.settled_points[id]) add_choices(program_.points[id]);
    for (proctype_ = 0; proctype_ < program_.proctypes.size(); ++proctype_) {
      if (roster_.pids_of(proctype_).empty()) continue;
      place_ = &program_.proctypes[proctype_].place;
      condition(program_.proctypes[proctype_].provided);
    }
    for (step_ = 0; step_ < program_.steps.size(); ++step_)
      if (roster_.settled_steps[step_] && !is_control_[step_]) add_step(program_.steps[step_]);

    for (std::uint32_t index = 0; index < roster_.channels.size(); ++index) {
      const Id owner = roster_.channels[index].owner;
      const Roster::Process process = owner == none ? Roster::Process() : roster_.processes[owner];
      typing_.messages.push_back(
          message(flow_.declaration(process.proctype, index - process.channels_before)));
    }
  }

 private:
  void demand(Demand::Kind kind, Sort sort, std::vector<std::int32_t> numbers, Obstacle otherwise) {
    if (sort.node != none) typing_.demands.push_back({kind, sort, std::move(numbers), otherwise});
  }

  Sort stored_sort(Scalar scalar, const Place* place) {
    const Sort sort = sorts_.add(scalar.bits);
    demand(Demand::Kind::stored, sort, {}, {place, obstacle::no_room});
    return sort;
  }

  Sort field_sort(Id id) {
    const Field& field = typing_.addresses.field(id);
    const auto [entry, is_new] = typing_.fields.try_emplace(id);
    if (!is_new) return entry->second;
    const Place* const place = &program_.variables[field.variable].place;
    for (const Id dimension : field.dimensions) {
      if (typing_.dimensions.contains(dimension)) continue;
      const auto length = static_cast<std::int32_t>(typing_.addresses.dimension(dimension).length);
      demand(Demand::Kind::subscript, typing_.dimensions[dimension] = sorts_.add(), {length},
             {place, obstacle::no_room});
    }
    return entry->second = stored_sort(field.scalar, place);
  }

  const std::vector<Sort>& message(Id declaration) {
    const auto [entry, is_new] = messages_.try_emplace(declaration);
    if (is_new)
      for (const Scalar scalar : flow_.type(declaration).fields)
        entry->second.push_back(stored_sort(scalar, place_));
    return entry->second;
  }

  Sort pid_sort(Id proctype) {
    const auto [entry, is_new] = pids_.try_emplace(proctype);
    if (!is_new) return entry->second;
    Link link{{typing_.frames, entry->second = sorts_.add()}};
    for (const std::int32_t pid : roster_.pids_of(proctype)) link.values.push_back({pid, pid});
    typing_.links.push_back(std::move(link));
    return entry->second;
  }

  /// The counter has a sort of its own while the loop runs, since nobody else can see it then.
  void add_loop(const Loop& loop) {
    const Sort sort = typing_.counters.emplace_back(sorts_.add());
    if (loop.kind == Loop::Kind::ordered) sorts_.freeze(sort, {loop.place, obstacle::turns});
    demand(Demand::Kind::closed, sort, loop.values, {loop.place, obstacle::partial_range});
    const Id field = typing_.addresses.of(*loop.counter).field;
    typing_.written_fields.insert(field);
    demand(Demand::Kind::closed, field_sort(field), loop.left, {loop.place, obstacle::partial_range});
    for (const Id id : loop.control) is_control_[id] = true;
    for (const Id id : loop.body) counters_[id].emplace_back(loop.counter->ref, sort);
  }

  /// Whether the value is gone by the end of the step.
  [[nodiscard]] bool is_dead_store(const Step& step, const Expr& target) const {
    const auto offset = static_cast<std::uint32_t>(target.value);
    const auto covers = [&](const Slot& slot) {
      return slot.variable == target.ref && target.operands.empty() && offset - slot.offset < slot.size;
    };
    return program_.variables[target.ref].elided ||
           (step.stores.size() == 1 && step.stores[0].count == 1 && std::ranges::any_of(step.resets, covers));
  }

  static bool stores_a_constant(const Step& step) {
    return step.kind == Step::Kind::assignment && step.guard.is_true() && step.stores.size() == 1 &&
           step.stores[0].count == 1 && step.stores[0].value.is_constant();
  }

  /// Options that differ only in the constant that they store, as those of a short select do, are always
  /// taken together. So only the set of their constants must stay the same.
  void add_choices(const Point& point) {
    using Likeness = std::tuple<Id, std::int32_t, Id, Step::Then, std::uint32_t, std::uint32_t>;
    std::map<Likeness, std::vector<const Step*>> groups;
    for (std::uint32_t i = 0; i < point.options.size(); ++i) {
      const Option& option = point.options[i];
      const Step& step = program_.steps[option.step];
      if (is_control_[option.step] || !stores_a_constant(step) || is_dead_store(step, step.stores[0].target))
        continue;
      const Expr& target = step.stores[0].target;
      Likeness likeness{target.ref, target.value, step.target, step.then, option.outranked_by, none};
      const std::vector<const Step*>& alike = groups[likeness];
      if (option.group_start != i || (!alike.empty() && alike[0]->stores[0].target != target))
        std::get<5>(likeness) = i;
      groups[likeness].push_back(&step);
    }
    for (const auto& [likeness, steps] : groups) {
      if (steps.empty()) continue;
      std::vector<std::int32_t> values;
      for (const Step* const step : steps) values.push_back(step->stores[0].value.value);
      std::ranges::sort(values);
      demand(Demand::Kind::closed, field_sort(typing_.addresses.of(steps[0]->stores[0].target).field), values,
             {&steps[0]->place, steps.size() == 1 ? obstacle::constant : obstacle::partial_range});
    }
  }

  void add_step(const Step& step) {
    proctype_ = step.proctype;
    place_ = &step.place;
    condition(step.guard);
    switch (step.kind) {
      case Step::Kind::condition:
      case Step::Kind::removal:
        return;
      case Step::Kind::assignment:
        for (const Store& store : step.stores) add_store(step, store);
        return;
      case Step::Kind::assertion:
        return condition(step.values[0]);
      case Step::Kind::print:
        for (const Expr& value : step.values) whole(value);
        return;
      case Step::Kind::send:
      case Step::Kind::receive:
        return add_transfer(step);
      default:
        throw Obstacle{place_, obstacle::unknown_feature};
    }
  }

  Sort written(const Expr& target) {
    typing_.written_fields.insert(typing_.addresses.of(target).field);
    return whole(target);
  }

  void add_store(const Step& step, const Store& store) {
    const Sort value = stores_a_constant(step) ? Sort() : whole(store.value);
    if (store.count > 1) return sorts_.unify(filled_elements(store), value, place_);
    const Sort target = written(store.target);
    if (!stores_a_constant(step) && !is_dead_store(step, store.target)) sorts_.unify(target, value, place_);
  }

  /// A declaration gives one value to the rest of an array.
  Sort filled_elements(const Store& store) {
    const Address address = typing_.addresses.of(store.target);
    if (address.subscripts.size() != 1 || address.subscripts[0].expr != nullptr)
      throw Obstacle{place_, obstacle::unknown_feature};
    const Sort sort = field_sort(address.field);
    typing_.written_fields.insert(address.field);
    std::vector<std::int32_t> subscripts(store.count);
    std::iota(subscripts.begin(), subscripts.end(), address.subscripts[0].constant);
    demand(Demand::Kind::closed, typing_.dimensions.at(typing_.addresses.field(address.field).dimensions[0]),
           subscripts, {place_, obstacle::partial_range});
    return sort;
  }

  void add_transfer(const Step& step) {
    sorts_.unify(whole(step.channel), typing_.channels, place_);
    std::vector<std::optional<Sort>> fields;
    for (const Expr& value : step.values) fields.emplace_back(whole(value));
    for (const ReceiveField& field : step.pattern) {
      std::optional<Sort>& sort = fields.emplace_back();
      if (field.kind == ReceiveField::Kind::match) sort = whole(field.expr);
      if (field.kind == ReceiveField::Kind::store) sort = written(field.expr);
    }
    for (const Id declaration : channels_named_by(step.channel)) {
      const std::vector<Sort>& held = message(declaration);
      // With another number of fields, the step blocks or fails whatever the values are.
      if (held.size() != fields.size()) continue;
      for (std::size_t i = 0; i < held.size(); ++i) {
        if (fields[i]) sorts_.unify(held[i], *fields[i], place_);
        if (step.kind == Step::Kind::send && step.out_of_order)
          sorts_.freeze(held[i], {place_, obstacle::sorted_send});
      }
    }
  }

  /// Channels that one expression may name can change places, so their messages must have the same sorts.
  std::vector<Id> channels_named_by(const Expr& channel) {
    const std::vector<Id> named = flow_.named_by(channel, proctype_);
    std::map<const ChannelType*, Id> firsts;
    for (const Id declaration : named) {
      const Id first = firsts.try_emplace(&flow_.type(declaration), declaration).first->second;
      for (std::size_t i = 0; i < message(first).size(); ++i)
        sorts_.unify(message(first)[i], message(declaration)[i], place_);
    }
    return named;
  }

  void condition(const Expr& expr) { test_for_zero(expr, whole(expr)); }

  void test_for_zero(const Expr& expr, Sort sort) {
    if (!expr.is_constant()) demand(Demand::Kind::closed, sort, {0}, {place_, obstacle::constant});
  }

  Sort whole(const Expr& expr) {
    const Sort sort = sort_of(expr);
    if (!mentioned_.empty()) typing_.mentions.push_back({&expr, place_, std::exchange(mentioned_, {})});
    return sort;
  }

  Sort constant_sort(const Expr& expr, std::int32_t value) {
    return (typing_.constants[&expr] = mentioned_.emplace_back(SortedConstant{sorts_.add(), value})).sort;
  }

  /// The variable of a process that is not there reads as zero, which must then be no member's index.
  Sort remote_variable(const Expr& expr) {
    const Id owner = program_.variables[expr.ref].owner;
    sorts_.unify(sort_of(expr.operands[0]), pid_sort(owner), place_);
    const Sort sort = variable(expr);
    if (!is_always_there(expr.operands[0], owner))
      demand(Demand::Kind::closed, sort, {0}, {place_, obstacle::constant});
    return sort;
  }

  [[nodiscard]] bool is_always_there(const Expr& pid, Id proctype) const {
    if (pid.op == Op::pid) return proctype == proctype_;
    std::vector<std::int32_t> lasting = roster_.pids_of(proctype);
    const auto fewest = static_cast<std::int32_t>(fewest_processes(program_, roster_));
    std::erase_if(lasting, [&](std::int32_t one) { return one >= fewest; });
    if (pid.op == Op::first_process) return pid.ref == proctype && !lasting.empty();
    return pid.is_constant() && std::ranges::count(lasting, pid.value) != 0;
  }

  Sort sort_of(const Expr& expr) {
    const std::vector<Expr>& operands = expr.operands;
    switch (expr.op) {
      case Op::constant:
        return constant_sort(expr, expr.value);
      case Op::first_process: {
        const std::vector<std::int32_t> pids = roster_.pids_of(expr.ref);
        return constant_sort(expr, pids.empty() ? -1 : pids.front());
      }
      case Op::pid:
        return pid_sort(proctype_);
      case Op::own_channel:
        return own_channels(expr.value, 1);
      case Op::remote_load:
        return remote_variable(expr);
      case Op::load:
        return variable(expr);
      case Op::at_label: {
        const Sort process = sort_of(operands[0]);
        if (const Id point = program_.labels[expr.ref]; point != none)
          sorts_.unify(process, pid_sort(program_.points[point].proctype), place_);
        return {};
      }
      case Op::equal:
      case Op::not_equal: {
        const Sort left = sort_of(operands[0]);
        sorts_.unify(left, sort_of(operands[1]), place_);
        return {};
      }
      case Op::less:
      case Op::less_equal:
      case Op::greater:
      case Op::greater_equal:
        return comparison(expr);
      case Op::logical_not:
      case Op::logical_and:
      case Op::logical_or:
        for (const Expr& operand : operands) test_for_zero(operand, sort_of(operand));
        return {};
      case Op::choose: {
        test_for_zero(operands[0], sort_of(operands[0]));
        const Sort sort = sort_of(operands[1]);
        sorts_.unify(sort, sort_of(operands[2]), place_);
        return sort;
      }
      case Op::length:
      case Op::full:
      case Op::poll:
        return look_at_channel(expr);
      case Op::process_count:
      case Op::timeout:
      case Op::passed_accept:
      case Op::any_marked:
      case Op::all_may_stop:
        return {};
      default:
        return arithmetic(expr);
    }
  }

  Sort variable(const Expr& load) {
    const Address address = typing_.addresses.of(load);
    for (const Expr* const subscript : address.zeros) test_for_zero(*subscript, sort_of(*subscript));
    if (const auto loops = counters_.find(step_); loops != counters_.end() && load.op == Op::load)
      for (const auto& [counter, sort] : loops->second)
        if (counter == load.ref) return sort;
    const Sort sort = field_sort(address.field);
    for (std::size_t i = 0; i < address.subscripts.size(); ++i) {
      const Sort dimension = typing_.dimensions.at(typing_.addresses.field(address.field).dimensions[i]);
      if (const Expr* const subscript = address.subscripts[i].expr) {
        sorts_.unify(dimension, sort_of(*subscript), place_);
      } else {
        mentioned_.push_back({dimension, address.subscripts[i].constant});
      }
    }
    return sort;
  }

  /// Against a constant, order only cuts the indices in two.
  Sort comparison(const Expr& expr) {
    const bool has_bound = expr.operands[0].is_constant() || expr.operands[1].is_constant();
    if (!has_bound) {
      for (const Expr& operand : expr.operands) sorts_.freeze(sort_of(operand), {place_, obstacle::order});
      return {};
    }
    const bool is_mirrored = expr.operands[0].is_constant();
    const bool cuts_below = (expr.op == Op::less || expr.op == Op::greater_equal) != is_mirrored;
    const std::int32_t bound = compute(Op::add, expr.operands[is_mirrored ? 0 : 1].value, cuts_below ? 0 : 1);
    demand(Demand::Kind::threshold, sort_of(expr.operands[is_mirrored ? 1 : 0]), {bound},
           {place_, obstacle::order});
    return {};
  }

  Sort arithmetic(const Expr& expr) {
    if (const std::optional<ChannelElement> element = as_channel_element(program_, expr))
      return channel_element(*element);
    if (const Shifted shifted = as_shifted(expr); shifted.base != &expr) {
      const Sort sort = sort_of(*shifted.base);
      return {sort.node, sort.offset + shifted.offset};
    }
    if (expr.op < Op::index || expr.op > Op::bit_xor) throw Obstacle{place_, obstacle::unknown_feature};
    for (const Expr& operand : expr.operands) sorts_.freeze(sort_of(operand), {place_, obstacle::arithmetic});
    return {};
  }

  /// They go where their process goes.
  Sort own_channels(std::int32_t first, std::int32_t count) {
    for (std::int32_t index = first; index < first + count; ++index) {
      if (!linked_channels_.emplace(proctype_, index).second) continue;
      Link link{{typing_.frames, typing_.channels}};
      for (const std::int32_t pid : roster_.pids_of(proctype_))
        link.values.push_back({pid, number_of(pid, index)});
      typing_.links.push_back(std::move(link));
    }
    return typing_.channels;
  }

  [[nodiscard]] std::int32_t number_of(std::int32_t pid, std::int32_t own_channel) const {
    return static_cast<std::int32_t>(roster_.processes[static_cast<std::size_t>(pid)].channels_before) +
           own_channel + 1;
  }

  Sort channel_element(const ChannelElement& element) {
    const Sort subscript = sort_of(*element.subscript);
    std::int32_t first = element.first->value;
    if (element.first->op == Op::own_channel) {
      const std::vector<std::int32_t> pids = roster_.pids_of(proctype_);
      if (pids.size() != 1) {
        sorts_.freeze(subscript, {place_, obstacle::unknown_feature});
        return own_channels(first, element.length);
      }
      first = number_of(pids[0], first);
    }
    const auto [entry, is_new] = channel_arrays_.try_emplace({first, element.length});
    if (is_new) {
      Link link{{entry->second = sorts_.add(), typing_.channels}};
      for (std::int32_t i = 0; i < element.length; ++i) link.values.push_back({i, first + i});
      typing_.links.push_back(std::move(link));
    }
    sorts_.unify(entry->second, subscript, place_);
    return typing_.channels;
  }

  Sort look_at_channel(const Expr& expr) {
    sorts_.unify(sort_of(expr.operands[0]), typing_.channels, place_);
    const std::vector<Id> named = channels_named_by(expr.operands[0]);
    for (std::size_t i = 1; i < expr.operands.size(); ++i) {
      if (expr.operands[i].op == Op::any) continue;
      const Sort sort = sort_of(expr.operands[i]);
      for (const Id declaration : named)
        if (i <= message(declaration).size()) sorts_.unify(message(declaration)[i - 1], sort, place_);
    }
    return {};
  }

  const Program& program_;
  const Roster& roster_;
  Typing& typing_;
  Sorts& sorts_;
  ChannelFlow flow_;
  std::vector<bool> is_control_;                             ///< by step: a loop accounts for it
  std::map<Id, std::vector<std::pair<Id, Sort>>> counters_;  ///< by step, of the loops around it
  std::map<Id, Sort> pids_;                                  ///< by proctype
  std::map<Id, std::vector<Sort>> messages_;                 ///< by declaration
  std::map<std::pair<std::int32_t, std::int32_t>, Sort> channel_arrays_;
  std::set<std::pair<Id, std::int32_t>> linked_channels_;

  // The expression in hand.
  Id proctype_ = none;
  Id step_ = none;
  const Place* place_ = nullptr;
  std::vector<SortedConstant> mentioned_;
};

}  // namespace

Typing infer_sorts(const System& system, const Roster& roster, const DeadValues& dead) {
  Typing typing(system.program);
  Typer(system, roster, typing).infer(dead);
  return typing;
}

}  // namespace trawl::promela::symmetry
