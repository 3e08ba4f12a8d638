// Two steps are independent if neither writes what the other reads or writes (Bernstein 1966; for processes
// and channels, Holzmann and Peled 1994). This finds those sets for each step.
// Whatever else one process can notice of another is made an object too.
#include "lang/promela/reduce/footprint.hpp"

#include <algorithm>
#include <unordered_map>

#include "lang/promela/ir/graph.hpp"
#include "lang/promela/reduce/c_access.hpp"
#include "lang/promela/reduce/futures.hpp"

namespace trawl::promela {
namespace {

/// A longer array is one object.
constexpr std::uint32_t most_elements = 32;
/// Local channels beyond these share the last one's objects.
constexpr std::uint32_t distinct_local_channels = 16;

/// `run` writes this; whatever depends on which processes exist reads it.
constexpr std::size_t starts_object = 1;
/// A removal writes one of these, and whatever counts processes reads both. Two removals never conflict: one
/// is only ever open after the other.
constexpr std::size_t removal_now_object = 2;
constexpr std::size_t removal_later_object = 3;
constexpr std::size_t trace_object = 4;
/// Nothing writes this. Reading it only keeps a step from being local, as `timeout` must, although it stays
/// false while the process that reads it can move.
constexpr std::size_t constant_object = 5;
constexpr std::size_t first_free_object = 6;

/// What a step does with a channel.
struct ChannelUse {
  bool sends = false;
  bool receives = false;
  /// Its outcome depends on the other end too, so that it is not merely waiting for it.
  bool tests = false;
  /// The step that a trace block may see, if any.
  const Step* event = nullptr;
};

class FootprintFinder {
 public:
  explicit FootprintFinder(const System& system) : system_(system), program_(system.program) {}

  Footprints find() {
    number_objects();
    find_sensitive_steps();
    find_access_of_c();
    result_.selected.resize(program_.proctypes.size());
    // Atoms belong to no process, so nothing in them is Selected.
    for (const Expr& atom : program_.atoms) add_reads(atom);
    for (const Watched& variable : system_.variables) add_reads(variable.load);
    for (const Watched& variable : system_.changes) add_reads(variable.load);
    for (const Step& step : program_.steps)
      if (step.proctype == system_.claim)
        for_each_expr(step, [&](const Expr& whole, Use) { add_reads(whole); });
    watched_ = std::exchange(current_, {}).fixed;
    find_trace_access();
    find_creations();
    result_.futures.resize(program_.points.size());
    result_.steps.reserve(program_.steps.size());
    for (Id id = 0; id < program_.steps.size(); ++id) result_.steps.push_back(of_step(id));
    add_listening();
    find_futures(system_, stable_, result_);
    return std::move(result_);
  }

 private:
  std::size_t new_objects(std::size_t count) { return std::exchange(next_object_, next_object_ + count); }
  static std::size_t bit_of(std::size_t object) {
    return first_free_object + (object - first_free_object) % (Objects().size() - first_free_object);
  }

  void number_objects() {
    remote_.resize(program_.variables.size());
    label_objects_.resize(program_.points.size(), none);
    for_each_expr(program_, [&](const Expr& whole, Use) {
      for_each_node(whole, [&](const Expr& node) {
        if (node.op == Op::remote_load) remote_[node.ref] = true;
        for_each_watched_point(node, [&](Id point) {
          if (label_objects_[point] == none) label_objects_[point] = static_cast<Id>(new_objects(1));
        });
      });
    });
    for (Id id = 0; id < program_.variables.size(); ++id)
      variable_objects_.push_back(new_objects(is_shared(id) ? parts_of(id) : 0));
    const bool has_local_channels = std::ranges::any_of(
        program_.proctypes, [](const Proctype& proctype) { return !proctype.channels.empty(); });
    channel_count_ = static_cast<std::uint32_t>(program_.channels.size()) +
                     (has_local_channels ? distinct_local_channels : 0);
    channel_objects_ = new_objects(std::size_t{2} * channel_count_);
  }

  template <class Visit>
  void for_each_watched_point(const Expr& node, const Visit& visit) const {
    if (node.op == Op::at_label && program_.labels[node.ref] != none) visit(program_.labels[node.ref]);
    if (node.op != Op::any_marked && node.op != Op::all_may_stop) return;
    for (Id id = 0; id < program_.points.size(); ++id) {
      const Point& point = program_.points[id];
      if (node.op == Op::any_marked ? (point.marks & node.value) != 0 : point.may_stop()) visit(id);
    }
  }

  /// Scratch variables are always written before they are read, within one transition.
  [[nodiscard]] bool is_shared(Id id) const {
    const Var& var = program_.variables[id];
    return !var.elided && !var.scratch && (var.owner == none || remote_[id]);
  }

  /// An array is cut into its elements, and a structure into its bytes.
  [[nodiscard]] std::uint32_t part_size(Id id) const {
    const Type& type = program_.variables[id].type;
    const std::uint32_t size = program_.size_of(type);
    if (type.structure != none && size <= most_elements) return 1;
    return type.length > 0 && type.length <= most_elements ? program_.element_size(type) : size;
  }
  [[nodiscard]] std::uint32_t parts_of(Id id) const {
    return program_.size_of(program_.variables[id].type) / part_size(id);
  }

  /// A send or receive that blocks makes a difference if another option then opens, or an atomic then breaks.
  void find_sensitive_steps() {
    sensitive_.resize(program_.steps.size());
    std::vector<bool> entered_with_control(program_.points.size());
    for (const Step& step : program_.steps)
      if (step.target != none && step.then != Step::Then::anyone) entered_with_control[step.target] = true;
    for (Id id = 0; id < program_.points.size(); ++id) {
      const Point& point = program_.points[id];
      std::uint32_t outranking = 0;
      for (auto i = static_cast<std::uint32_t>(point.options.size()); i-- > 0;) {
        const Option& option = point.options[i];
        const bool in_group = i + 1 < point.options.size() && point.options[i + 1].group_start <= i;
        if (i < outranking || in_group || entered_with_control[id] ||
            program_.proctypes[point.proctype].deterministic)
          sensitive_[option.step] = true;
        outranking = std::max(outranking, option.outranked_by);
      }
    }
  }

  void add_whole_variable(Id id, Access& access) const {
    for (std::uint32_t part = 0; is_shared(id) && part < parts_of(id); ++part) {
      access.reads.set(bit_of(variable_objects_[id] + part));
      access.writes.set(bit_of(variable_objects_[id] + part));
    }
  }

  void find_access_of_c() {
    if (!program_.has_c()) return;
    all_of_c_.reads = all_of_c_.writes.set(bit_of(new_objects(1)));
    for (Id id = 0; id < program_.variables.size(); ++id)
      if (program_.variables[id].named_in_c) add_whole_variable(id, all_of_c_);
  }

  void add_snippet(Id id) {
    // Merging could not take C back where it fails, so it must not look local.
    current_.fixed.reads.set(constant_object);
    if (!snippets_[id]) {
      current_.fixed |= all_of_c_;
      return;
    }
    Access access;
    for (const Id variable : *snippets_[id]) add_whole_variable(variable, access);
    if (program_.c_snippets[id].is_expression) access.writes.reset();
    current_.fixed |= access;
  }

  /// The trace block moves as part of each event that it watches.
  void find_trace_access() {
    if (program_.trace == none) return;
    current_.fixed.writes.set(trace_object);
    for (Id id = 0; id < program_.points.size(); ++id)
      if (program_.points[id].proctype == program_.trace) add_presence(id);
    for (const Step& step : program_.steps) {
      if (step.proctype != program_.trace) continue;
      for_each_expr(step, [&](const Expr& whole, Use) { add_reads(whole); });
      if (step.uses_channel()) trace_steps_.push_back(&step);
    }
    trace_access_ = std::exchange(current_, {}).fixed;
  }

  [[nodiscard]] bool is_traced(const Step& event, std::uint32_t channel) const {
    return std::ranges::any_of(trace_steps_, [&](const Step* step) {
      return step->kind == event.kind &&
             (!step->channel.is_constant() || static_cast<std::uint32_t>(step->channel.value) == channel);
    });
  }

  /// `make(value)` gives the access for each value of `selector` below `values`.
  template <class Make>
  void add_selected(const Expr& selector, std::uint32_t values, const Make& make) {
    if (selector.is_constant() && static_cast<std::uint32_t>(selector.value) < values) {
      current_.fixed |= make(static_cast<std::uint32_t>(selector.value));
      return;
    }
    Selected selected{selector};
    for (std::uint32_t value = 0; value < values; ++value)
      selected.any |= selected.by_value.emplace_back(make(value));
    if (proctype_ != none && stable_.contains(selector)) {
      result_.add(current_, proctype_, std::move(selected));
    } else {
      current_.fixed |= selected.any;
    }
  }

  void add_variable(const Expr& load, std::uint32_t count, bool writes) {
    if (!is_shared(load.ref)) return;
    const std::uint32_t part = part_size(load.ref);
    const auto bytes_from = [&](std::uint32_t offset) {
      Access access;
      const std::uint32_t last =
          std::min((offset + count * load.scalar.bytes() - 1) / part, parts_of(load.ref) - 1);
      for (std::uint32_t i = offset / part; i <= last; ++i)
        (writes ? access.writes : access.reads).set(bit_of(variable_objects_[load.ref] + i));
      return access;
    };
    const auto offset = static_cast<std::uint32_t>(load.value);
    if (load.operands.size() == (load.op == Op::load ? 0U : 1U) || parts_of(load.ref) == 1) {
      current_.fixed |= bytes_from(offset);
      return;
    }
    // Dividing by the part's size keeps the table short, and the remainder stays within the part.
    add_selected(operation(Op::divide, operation(Op::add, load.operands.back(), constant(load.value)),
                           constant(static_cast<std::int32_t>(part))),
                 parts_of(load.ref), [&](std::uint32_t index) { return bytes_from(index * part); });
  }

  void add_channel(const Expr& channel, ChannelUse use) {
    add_selected(channel, most_channels + 1, [&](std::uint32_t number) {
      Access access;
      if (number == 0 || channel_count_ == 0) return access;
      const std::size_t send_end = channel_objects_ + std::size_t{2} * (std::min(number, channel_count_) - 1);
      if (use.sends) access.writes.set(bit_of(send_end));
      if (use.receives) access.writes.set(bit_of(send_end + 1));
      if (use.tests) access.reads.set(bit_of(send_end)).set(bit_of(send_end + 1));
      if (use.event != nullptr && is_traced(*use.event, number)) access |= trace_access_;
      if (number > program_.channels.size() && channel.op != Op::own_channel && system_.channel_escape)
        access.reads.set(local_channels_object);
      return access;
    });
  }

  void add_reads(const Expr& whole) {
    for_each_node(whole, [&](const Expr& node) {
      if (node.reads_variable()) add_variable(node, 1, false);
      if (node.op == Op::length || node.op == Op::full || node.op == Op::poll)
        add_channel(node.operands[0], {.tests = true});
      for_each_watched_point(node,
                             [&](Id point) { current_.fixed.reads.set(bit_of(label_objects_[point])); });
      if (node.op == Op::timeout) current_.fixed.reads.set(constant_object);
      if (node.op == Op::c_expr) add_snippet(node.ref);
      if (node.op == Op::process_count || (node.op >= Op::first_process && node.op != Op::c_expr))
        current_.fixed.reads.set(starts_object).set(removal_now_object).set(removal_later_object);
    });
  }

  void add_transfer(Id id) {
    const Step& step = program_.steps[id];
    // Out of order, a step depends on all of the buffer.
    add_channel(step.channel, {.sends = step.kind == Step::Kind::send || step.out_of_order,
                               .receives = step.kind == Step::Kind::receive || step.out_of_order,
                               .tests = sensitive_[id],
                               .event = &step});
  }

  /// Others notice a process that comes to or leaves a point which they look at.
  void add_presence(Id id) {
    if (label_objects_[id] != none) current_.fixed.writes.set(bit_of(label_objects_[id]));
  }

  /// A process that comes to a rendezvous receive makes sends executable. That matters to the sensitive ones,
  /// and under fairness to all.
  void add_listening() {
    Objects tested;
    for (Id id = 0; id < program_.steps.size(); ++id) {
      const Step& step = program_.steps[id];
      if (step.kind == Step::Kind::send && program_.may_shake_hands(step) && sensitive_[id])
        tested |= result_.widest(result_.steps[id].now, step.proctype).reads;
    }
    if (system_.request.fair) tested.set();
    if (tested.none() || !program_.has_rendezvous()) return;
    // Many steps may lead to one point that has many options.
    std::unordered_map<Id, Footprint> known;
    const auto listening_once = [&](Id point) {
      const auto [entry, is_new] = known.try_emplace(point);
      if (is_new) entry->second = listening_at(point);
      return entry->second;
    };
    for (Id id = 0; id < program_.steps.size(); ++id) {
      const Step& step = program_.steps[id];
      if (step.target == none) continue;
      Footprint listening = listening_once(step.target);
      if (step.spawn)
        listening.fixed |= result_.widest(listening_once(program_.proctypes[step.spawn->proctype].start),
                                          step.spawn->proctype);
      if ((result_.widest(listening, step.proctype).writes & tested).none()) continue;
      result_.steps[id].now |= listening;
      result_.steps[id].is_local = false;
    }
  }

  /// Whether ample sets must keep who can move.
  [[nodiscard]] bool is_fair_order() const {
    return system_.request.fair && system_.request.reductions.partial_order;
  }

  Footprint listening_at(Id point) {
    proctype_ = program_.points[point].proctype;
    current_ = {};
    for (const Option& option : program_.points[point].options) {
      const Step& step = program_.steps[option.step];
      if (step.kind == Step::Kind::receive && program_.may_shake_hands(step))
        add_channel(step.channel, {.receives = true, .tests = is_fair_order()});
    }
    return current_;
  }

  Footprints::OfStep of_step(Id id) {
    const Step& step = program_.steps[id];
    const Proctype& proctype = program_.proctypes[step.proctype];
    proctype_ = step.proctype;
    current_ = {};
    add_reads(proctype.provided);
    for_each_expr(step, [&](const Expr& whole, Use use) {
      if (use != Use::written) return add_reads(whole);
      for (const Expr& offset : whole.operands) add_reads(offset);
    });
    for (const Store& store : step.stores) add_variable(store.target, store.count, true);
    for (const ReceiveField& field : step.pattern)
      if (field.kind == ReceiveField::Kind::store) add_variable(field.expr, 1, true);
    if (step.uses_channel()) add_transfer(id);
    if (step.kind == Step::Kind::c_code) add_snippet(step.c_snippet);
    if (step.spawn) current_.fixed |= creations_[step.spawn->proctype];
    if (step.target != none) add_presence(step.target);
    for (const Id source : sources_of(id)) add_presence(source);

    Footprints::OfStep made{current_};
    Footprint later = current_;
    if (step.kind == Step::Kind::removal && proctype.end != none && program_.points[proctype.end].vanishes) {
      made.now.fixed.reads.set(constant_object);
    } else if (step.kind == Step::Kind::removal) {
      made.now.fixed.reads.set(starts_object);
      later.fixed.reads.set(starts_object);
      made.now.fixed.writes.set(removal_now_object);
      later.fixed.writes.set(removal_later_object);
      // Whose channels can end while another process waits depends on the state, so AmpleChooser sees to
      // `later`.
      if (!proctype.channels.empty()) made.now.fixed.writes.set(local_channels_object);
    }
    for (const Id source : sources_of(id)) result_.futures[source] |= later;
    made.is_sensitive = sensitive_[id];
    made.is_visible =
        system_.may_give_event(step) || (result_.widest(made.now, proctype_).writes & watched_.reads).any();
    made.is_local = made.now == Footprint{} && !made.is_visible && !step.uses_channel();
    if (is_fair_order() && step.uses_channel()) {
      current_ = {};
      add_channel(step.channel,
                  {.sends = step.kind == Step::Kind::receive, .receives = step.kind == Step::Kind::send});
      made.wakes = current_;
    }
    return made;
  }

  const std::vector<Id>& sources_of(Id step) {
    if (sources_.empty()) {
      sources_.resize(program_.steps.size());
      for (Id id = 0; id < program_.points.size(); ++id)
        for (const Option& option : program_.points[id].options) sources_[option.step].push_back(id);
    }
    return sources_[step];
  }

  void find_creations() {
    for (const Proctype& proctype : program_.proctypes) {
      current_.fixed.writes.set(starts_object);
      if (!proctype.channels.empty()) current_.fixed.writes.set(local_channels_object);
      for (const Store& initialiser : proctype.initialisers) add_reads(initialiser.value);
      // The first value of C data is C too.
      if (std::ranges::any_of(program_.c_data, [&](const CData& data) {
            return data.owner == creations_.size() && !data.initial_value.empty();
          }))
        current_.fixed |= all_of_c_;
      creations_.push_back(std::exchange(current_, {}).fixed);
    }
  }

  const System& system_;
  const Program& program_;
  Footprints result_;
  std::size_t next_object_ = first_free_object;
  std::vector<std::size_t> variable_objects_;
  std::vector<Id> label_objects_;
  std::size_t channel_objects_ = 0;
  std::uint32_t channel_count_ = 0;
  std::vector<bool> remote_;
  const StableValues stable_{system_};
  const std::vector<std::optional<std::vector<Id>>> snippets_ = variables_of_snippets(program_);
  Access all_of_c_;
  std::vector<bool> sensitive_;
  Graph sources_;
  std::vector<Access> creations_;  ///< of a `run`, by proctype
  Access watched_;
  std::vector<const Step*> trace_steps_;
  Access trace_access_;
  Id proctype_ = none;
  Footprint current_;
};

}  // namespace

void Footprints::add(Footprint& footprint, Id proctype, Selected access) {
  std::vector<Selected>& known = selected[proctype];
  const auto same = std::ranges::find_if(known, [&](const Selected& other) {
    return other.selector == access.selector && other.by_value == access.by_value;
  });
  const auto index = static_cast<std::size_t>(same - known.begin());
  if (index == most_selected) {
    footprint.fixed |= access.any;
    return;
  }
  if (index == known.size()) known.push_back(std::move(access));
  footprint.selected |= std::uint64_t{1} << index;
}

Access Footprints::widest(const Footprint& footprint, Id proctype) const {
  Access access = footprint.fixed;
  for (std::size_t i = 0; i < selected[proctype].size(); ++i)
    if ((footprint.selected >> i & 1) != 0) access |= selected[proctype][i].any;
  return access;
}

Footprints find_footprints(const System& system) { return FootprintFinder(system).find(); }

}  // namespace trawl::promela
