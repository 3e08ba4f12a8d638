#include "lang/promela/run/describer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lang/promela/run/inside.hpp"
#include "lang/promela/run/printing.hpp"

namespace trawl::promela {
namespace {

std::string at_place(const Place& place) { return fmt::format("at {}:{}", place.file, place.line); }

}  // namespace

Account SystemDescriber::initial_account() {
  Account account;
  stepper_.interpreter().listen([&](const Run& run, std::span<const Happening>) {
    account = {.flags = run.flags, .target = run.state, .error = run.error};
  });
  Successors out;
  stepper_.initial_states(out);
  stepper_.interpreter().listen(nullptr);
  return account;
}

std::vector<Account> SystemDescriber::accounts(StateView source, const Wanted& wanted) {
  std::size_t flushed = 0;
  Successors out(16, 1024, [&](Successors& full) { flushed += full.size(); });
  const auto next_index = [&] { return static_cast<std::uint32_t>(flushed + out.size()); };
  std::vector<Account> found;
  claim_moves_.clear();
  const Interpreter::Listener listener = [&](const Run& run, std::span<const Happening> happenings) {
    if (run.pid != claim_pid && !wanted(next_index(), happenings)) return;
    (run.pid == claim_pid ? claim_moves_ : found)
        .push_back({next_index(),
                    run.flags,
                    run.state,
                    {happenings.begin(), happenings.end()},
                    run.error,
                    run.actors});
  };
  stepper_.on_claim_move = [&](std::size_t move, std::uint16_t /*failure*/) {
    claim_moves_[move].index = next_index();
  };
  const std::uint32_t ample = system_.claim == none ? stepper_.ample_process(source) : none;
  stepper_.interpreter().listen(listener);
  if (ample == none) {
    stepper_.expand(source, out);
  } else {
    stepper_.expand_selected(source, {.only = ample}, out);
    stepper_.expand_selected(source, {.except = ample}, out);
  }
  stepper_.interpreter().listen(nullptr);
  stepper_.on_claim_move = nullptr;
  return found;
}

std::vector<Account> SystemDescriber::whole_edges(StateView source, std::optional<std::uint32_t> only) {
  const auto is_wanted = [&](std::uint32_t index) { return !only || index == only; };
  std::vector<Account> own =
      accounts(source, [&](std::uint32_t index, std::span<const Happening>) { return is_wanted(index); });
  if (claim_moves_.empty()) return own;
  Successors out;
  stepper_.expand(source, out);
  std::vector<Account> edges;
  auto next = own.begin();
  for (std::uint32_t index = 0; index < out.size(); ++index) {
    if (!is_wanted(index)) continue;
    const StateView target = out.target(out.edges()[index]);
    Account& edge =
        edges.emplace_back(Account{index, out.edges()[index].flags, {target.begin(), target.end()}});
    edge.happenings =
        std::prev(std::ranges::upper_bound(claim_moves_, index, {}, &Account::index))->happenings;
    edge.marks = out.edges()[index].marks;
    if (next == own.end() || next->index != index) continue;
    edge.happenings.insert(edge.happenings.end(), next->happenings.begin(), next->happenings.end());
    ++next;
  }
  return edges;
}

StepStory SystemDescriber::start(std::uint32_t /*initial*/) { return {.error = initial_account().error}; }

StepStory SystemDescriber::step(StateView source, std::uint32_t choice) {
  const std::vector<Account> found =
      accounts(source, [&](std::uint32_t index, std::span<const Happening>) { return index == choice; });
  if (!found.empty() || claim_moves_.empty()) return found.empty() ? StepStory{} : story(found.front());

  // No process moved: the claim has ended or failed, or a final state repeats.
  const Account& move = *std::prev(std::ranges::upper_bound(claim_moves_, choice, {}, &Account::index));
  StepStory told = story(move);
  if (!told.assertion.empty()) {
    told.violation = std::exchange(told.assertion, {});
  } else if (told.error.empty() && system_.program.points[move.happenings.back().step->target].is_final) {
    const Program& program = system_.program;
    told.violation = "the claim reaches its end " +
                     at_place(program.steps[program.proctypes[system_.claim].removal].place);
  }
  return told;
}

std::vector<Diagnostic> SystemDescriber::initial_warnings() {
  std::vector<Diagnostic> found;
  const auto look_at = [&](const std::vector<Store>& stores) {
    for (const auto& store : stores) {
      if (!store.value.is_constant()) continue;
      const Var& var = system_.program.variables[store.target.ref];
      if (const std::int32_t kept = store.target.scalar.truncate(store.value.value);
          kept != store.value.value)
        found.push_back({var.place, describe_truncation(store.value.value, kept, var.name)});
    }
  };
  look_at(system_.program.initialisers);
  for (const Proctype& proctype : system_.program.proctypes) look_at(proctype.initialisers);
  return found;
}

std::vector<Diagnostic> SystemDescriber::warnings(StateView source, std::uint32_t choice) {
  std::vector<Diagnostic> found;
  const auto is_chosen = [&](std::uint32_t index, std::span<const Happening>) { return index == choice; };
  for (const Account& account : accounts(source, is_chosen))
    for (const Happening& happening : account.happenings)
      if (!happening.truncation.empty()) found.push_back({happening.step->place, happening.truncation});
  return found;
}

Statement SystemDescriber::statement(const Step& step, std::uint32_t pid) const {
  return {system_.program.proctypes[step.proctype].name, pid < claim_pid ? pid : 0, step.place, step.text,
          step.label};
}

StepStory SystemDescriber::story(const Account& account) const {
  StepStory told{.error = account.error};
  for (const Happening& happening : account.happenings) {
    const Step& step = *happening.step;
    told.parts.push_back(statement(step, happening.pid));
    told.output += happening.output;
    if (happening.queue.type != nullptr)
      told.messages.push_back({happening.pid, step.kind == Step::Kind::send, happening.queue.channel->name,
                               show_message(system_.program, *happening.queue.type, happening.message)});
    if (happening.violated && told.assertion.empty())
      told.assertion = fmt::format("{} fails {}", step.text, at_place(step.place));
  }
  if ((account.flags & edge_flag::no_target) == 0 && !told.parts.empty() &&
      account.happenings.back().pid != claim_pid &&
      inside_of(system_.layout, account.target.data()).loop != 0)
    told.parts.push_back({told.parts.back().process, told.parts.back().pid, told.parts.back().place,
                          "(never leaves the atomic sequence)"});
  if ((account.flags & edge_flag::violation) != 0)
    told.violation = std::exchange(told.assertion, {}) + ", in the model as the claim has changed it";
  return told;
}

void SystemDescriber::add_variables(StateView state, std::uint32_t pid, std::vector<Variable>& list) {
  const Program& program = system_.program;
  Machine& machine = stepper_.interpreter().machine();
  const Id owner = pid == none ? none : machine.point(pid).proctype;
  const std::string prefix = pid == none ? "" : fmt::format("{}({}).", program.proctypes[owner].name, pid);
  const std::vector<Channel>& channels = pid == none ? program.channels : program.proctypes[owner].channels;
  const std::uint32_t first_channel = pid == none ? 1 : machine.channels_before(pid) + 1;

  // Sibling scopes may reuse a name.
  std::map<std::string_view, int> uses;
  for (const Var& var : program.variables) {
    if (var.owner != owner || var.scratch) continue;
    const int use = ++uses[var.name];
    const std::string name = use == 1 ? var.name : fmt::format("{}#{}", var.name, use);
    if (var.elided && !var.fixed_value) continue;
    for (const Leaf& leaf : leaves(program, var.type, name)) {
      const bool is_channel = leaf.scalar.meaning == Scalar::Meaning::channel;
      if (is_channel && std::ranges::find(channels, leaf.name, &Channel::name) != channels.end()) continue;
      const std::uint32_t offset = (pid == none ? 0 : machine.frame(pid)) + var.offset + leaf.offset;
      const std::int32_t value =
          var.elided ? *var.fixed_value : read_scalar(state.data() + offset, leaf.scalar);
      const bool names_channel =
          is_channel && value != 0 &&
          static_cast<std::uint32_t>(value) <= machine.channels_before(machine.processes());
      const std::string text =
          names_channel ? machine.queue(value).channel->name : show_value(program, leaf.scalar, value);
      list.push_back({prefix + leaf.name, text, text == std::to_string(value)});
    }
  }
  for (std::uint32_t i = 0; i < channels.size(); ++i) {
    const Queue queue = machine.queue(static_cast<std::int32_t>(first_channel + i));
    if (queue.type->capacity == 0) continue;
    std::string text;
    for (std::uint32_t slot = 0; slot < machine.length(queue); ++slot) {
      std::vector<std::int32_t> values;
      for (std::size_t field = 0; field < queue.type->fields.size(); ++field)
        values.push_back(machine.field(queue, slot, field));
      text += '[' + joined_by_commas(show_message(program, *queue.type, values)) + ']';
    }
    list.push_back({prefix + channels[i].name, text.empty() ? "[]" : text, false, machine.length(queue)});
  }
}

std::vector<Variable> SystemDescriber::variables(StateView state) {
  Machine& machine = stepper_.interpreter().machine();
  machine.open(state);
  std::vector<Variable> list;
  add_variables(state, none, list);
  for (std::uint32_t pid = 0; pid < machine.processes(); ++pid) add_variables(state, pid, list);
  return list;
}

std::vector<Position> SystemDescriber::positions(StateView state) {
  Machine& machine = stepper_.interpreter().machine();
  machine.open(state);
  std::vector<Position> list;
  const auto add = [&](std::uint32_t pid) {
    const Point& point = machine.point(pid);
    // Escapes come first, and are not what the process waits for.
    const auto own =
        std::ranges::find(point.options, point.options.back().outranked_by, &Option::outranked_by);
    const Option& shown = system_.program.steps[own->step].is_else ? point.options.front() : *own;
    list.push_back({statement(system_.program.steps[shown.step], pid), point.may_stop()});
  };
  for (std::uint32_t pid = 0; pid < machine.processes(); ++pid) add(pid);
  if (system_.program.trace != none && !machine.point(trace_pid).may_stop()) add(trace_pid);
  return list;
}

State SystemDescriber::essence(StateView state) {
  State kept;
  add_essence(state, kept);
  const Inside inside = inside_of(system_.layout, state.data());
  if (!inside) return kept;
  // Nothing more is seen of a transition that never ends, whichever loop it is in.
  const bool goes_on = inside.loop == 0;
  kept.insert(kept.end(),
              {std::byte{inside.marks}, std::byte{inside.pid}, goes_on ? std::byte{1} : std::byte{0}});
  if (goes_on) add_essence(state.subspan(inside.outer_size), kept);
  return kept;
}

void SystemDescriber::add_essence(StateView state, State& kept) {
  const Program& program = system_.program;
  if (!dead_) {
    System copy = system_;
    dead_ = forget_dead_values(copy);
  }
  Machine& machine = stepper_.interpreter().machine();
  machine.open(state);
  const auto keep = [&](std::uint32_t offset, std::uint32_t size) {
    kept.insert(kept.end(), state.begin() + offset, state.begin() + offset + size);
  };
  const auto keep_frame = [&](std::uint32_t pid) {
    keep(machine.frame(pid), system_.layout.code.bytes() + (program.has_priorities ? 1 : 0));
    for (const Slot& slot : dead_->live_at(machine.point_id(pid), machine.point(pid).proctype))
      keep(machine.frame(pid) + program.variables[slot.variable].offset + slot.offset, slot.size);
    if (!program.has_c()) return;
    const Proctype& proctype = machine.proctype(pid);
    keep(machine.frame(pid) + proctype.c_data_offset, proctype.frame_size - proctype.c_data_offset);
    for (const Var& var : program.variables)
      if (var.named_in_c && var.owner == machine.proctype_id(pid))
        keep(machine.frame(pid) + var.offset, program.size_of(var.type));
  };
  keep(system_.layout.c_data, system_.layout.globals_size - system_.layout.c_data);
  for (Id id = 0; id < program.variables.size(); ++id) {
    const Var& var = program.variables[id];
    if (var.owner == none && dead_->needed[id]) keep(var.offset, program.size_of(var.type));
  }
  if (dead_->needs_last) keep(system_.layout.last, 1);
  if (system_.has_inner_accept) keep(system_.layout.passed_accept, 1);
  if (system_.claim != none) keep_frame(claim_pid);
  if (program.trace != none) keep_frame(trace_pid);
  for (std::uint32_t pid = 0; pid < machine.processes(); ++pid) keep_frame(pid);
  for (std::uint32_t number = 1; number <= machine.channels_before(machine.processes()); ++number) {
    const Queue queue = machine.queue(static_cast<std::int32_t>(number));
    keep(queue.offset, queue.type->size());
  }
}

bool SystemDescriber::equivalent(StateView a, StateView b) {
  return std::ranges::equal(a, b) || essence(a) == essence(b);
}

}  // namespace trawl::promela
