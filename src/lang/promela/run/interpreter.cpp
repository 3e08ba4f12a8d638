#include "lang/promela/run/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/run/atomic_graph.hpp"
#include "lang/promela/run/events.hpp"
#include "lang/promela/run/inside.hpp"
#include "lang/promela/run/printing.hpp"
#include "trawl/stop_token.hpp"

namespace trawl::promela {
namespace {

/// An atomic sequence that takes more steps is searched with a visited set. The result does not depend on
/// this number: a cycle exceeds any, and without one both ways give the same edges.
constexpr std::size_t steps_without_visited_set = 4096;

class EveryPath final : public WalkVisitor {
 public:
  explicit EveryPath(std::function<void(Run&)> write) : write_(std::move(write)) {}
  bool enter(Run& /*run*/) override {
    stopped = ++steps_ % steps_without_visited_set == 0 && StopToken::stop_requested();
    return true;
  }
  void arrive(Run& run) override { write_(run); }

 private:
  std::function<void(Run&)> write_;
  std::size_t steps_ = 0;
};

class StepCounter final : public WalkVisitor {
 public:
  bool enter(Run& /*run*/) override {
    stopped = ++steps_ > steps_without_visited_set;
    return true;
  }
  void arrive(Run& /*run*/) override {}

 private:
  std::size_t steps_ = 0;
};

bool needs_log(const System& system) { return system.observes() || system.layout.inside != none; }

}  // namespace

Interpreter::Interpreter(const System& system, std::span<std::uint8_t> coverage)
    : system_(system), machine_(system), effects_(system, machine_, coverage) {
  effects_.keep_log(needs_log(system));
}

Interpreter::Listener Interpreter::listen(Listener listener) {
  std::swap(listener_, listener);
  effects_.keep_log(listener_ != nullptr || needs_log(system_));
  return listener;
}

void Interpreter::initial_state(Successors& out) {
  Run run = effects_.start();
  source_ = run.state;
  selection_ = {};
  out_ = &out;
  write(run, 0);
}

bool Interpreter::expand(StateView state, const Selection& selection, Successors& out) {
  source_ = state;
  selection_ = selection;
  out_ = &out;
  if (selection.only != claim_pid && inside_of(system_.layout, state.data())) {
    expand_inside();
    return true;
  }
  start_from(state);
  if (selection.only != none) return expand_process(selection.only);
  bool moved = false;
  for (std::uint32_t pid = 0; pid < processes_; ++pid)
    moved = (pid != selection.except && expand_process(pid)) || moved;
  return moved;
}

void Interpreter::start_from(StateView state) {
  machine_.open(state);
  start_ = state;
  processes_ = machine_.processes();
}

void Interpreter::expand_inside() {
  const Inside inside = inside_of(system_.layout, source_.data());
  if (inside.loop == 0) {
    start_from(source_.subspan(inside.outer_size));
    expand_process(inside.pid);
    return;
  }
  Run again{.state = State(source_.begin(), source_.end()),
            .pid = inside.runner,
            .actors = actor_bit(inside.runner)};
  write(again, inside.runner, listener_ ? turn_of_loop() : std::vector<Happening>());
}

/// Only a trace needs the statements, so they are found again.
std::vector<Happening> Interpreter::turn_of_loop() {
  const Inside inside = inside_of(system_.layout, source_.data());
  const State outer = outer_state(system_.layout, source_);
  start_from(source_.size() > outer.size() ? source_.subspan(outer.size()) : outer);
  selection_.timeout = inside.timeout != 0;
  AtomicGraph graph(system_, machine_, effects_);
  walk(inside.pid, graph);
  start_ = source_;
  if (graph.stopped) return {};
  // A claim that writes to the model may have changed the state since.
  const std::vector<AtomicGraph::Loop> loops = graph.loops();
  return inside.loop <= loops.size() ? graph.turn_of(loops[inside.loop - 1]) : std::vector<Happening>();
}

void Interpreter::write_held_back(StateView state, Successors& out) {
  source_ = state;
  out_ = &out;
  for (std::vector<HeldBack>& edges : held_back_)
    for (HeldBack& edge : std::exchange(edges, {})) write(edge.run, edge.initiator, edge.happenings);
  holds_back_ = false;
}

bool Interpreter::evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) {
  const std::vector<Expr>& atoms = system_.program.atoms;
  machine_.open(state);
  machine_.timeout = timeout;
  std::ranges::fill(values, 0);
  try {
    for (std::size_t i = 0; i < atoms.size(); ++i)
      if (machine_.evaluate(atoms[i], claim_pid) != 0) values[i / 64] |= std::uint64_t{1} << (i % 64);
  } catch (const RunTimeError&) {
    return false;
  }
  return true;
}

bool Interpreter::expand_process(std::uint32_t pid) {
  machine_.view(start_.data(), processes_);
  if (machine_.point(pid).may_loop) {
    StepCounter counter;
    if (!walk(pid, counter)) return false;
    if (counter.stopped && selection_.options != OptionRange{}) {
      out_->add({}).flags = edge_flag::error;
      return true;
    }
    if (counter.stopped) {
      expand_looping(pid);
      return true;
    }
  }
  EveryPath paths([this, pid](Run& run) { write(run, pid); });
  const bool moved = walk(pid, paths);
  if (paths.stopped) {
    Run given_up = give_up(pid);
    write(given_up, pid);
  }
  return moved;
}

void Interpreter::expand_looping(std::uint32_t pid) {
  AtomicGraph graph(system_, machine_, effects_);
  walk(pid, graph);
  if (!graph.stopped && graph.has_cycle()) return list_distinct_ways(pid, graph);
  EveryPath paths([this, pid](Run& run) { write(run, pid); });
  if (!graph.stopped) walk(pid, paths);
  if (graph.stopped || paths.stopped) {
    Run given_up = give_up(pid);
    write(given_up, pid);
  }
}

void Interpreter::list_distinct_ways(std::uint32_t pid, AtomicGraph& graph) {
  using Pass = DistinctWays::Pass;
  met_cycle_ = true;
  const bool is_inside = start_.data() != source_.data();
  DistinctWays ways(graph, system_, machine_, effects_,
                    {source_, is_inside ? start_ : StateView(), pid, selection_.timeout});
  for (const Pass pass : {Pass::exits, Pass::events, Pass::loops, Pass::actors}) {
    const auto take = [&](Run& run) {
      if (pass == Pass::exits) return write(run, pid);
      const std::span<const Happening> log = effects_.log(run);
      held_back_[static_cast<std::size_t>(pass)].push_back({run, {log.begin(), log.end()}, pid});
      holds_back_ = true;
    };
    if (!ways.begin(pass, take)) continue;
    walk(pid, ways);
    if (!ways.stopped) continue;
    Run given_up = give_up(pid);
    return take(given_up);
  }
}

Run Interpreter::give_up(std::uint32_t pid) {
  machine_.open(start_);
  system_.abandoned->add(system_.program.steps[machine_.point(pid).options.front().step].place);
  return {.pid = pid, .flags = edge_flag::gave_up};
}

Interpreter::Level& Interpreter::level(std::size_t depth) {
  if (depth == levels_.size()) levels_.emplace_back();
  return levels_[depth];
}

bool Interpreter::walk(std::uint32_t pid, WalkVisitor& visitor) {
  Level& root = level(0);
  root.moves.clear();
  machine_.view(start_.data(), processes_);
  machine_.timeout = selection_.timeout;
  machine_.add_moves(pid, root.moves, selection_.options);
  if (root.moves.empty()) return false;
  root.next = 0;

  for (std::size_t depth = 0; !visitor.stopped;) {
    Level& from = levels_[depth];
    if (from.next == from.moves.size()) {
      if (depth-- == 0) break;
      for (; from.entered > 0; --from.entered) visitor.leave();
      continue;
    }
    const Move& move = from.moves[from.next++];
    const bool is_last = depth > 0 && from.next == from.moves.size();
    Level& to = is_last ? from : level(depth + 1);
    Run& run = to.run;
    if (depth == 0) {
      State bytes = std::move(run.state);
      bytes.assign(start_.begin(), start_.end());
      run = {.state = std::move(bytes),
             .processes = processes_,
             .pid = pid,
             .flags = selection_.timeout ? edge_flag::timeout : std::uint16_t{0}};
    } else if (!is_last) {
      run = from.run;
    }
    machine_.timeout = depth == 0 && selection_.timeout;
    effects_.apply(move, run);

    machine_.timeout = false;
    to.moves.clear();
    to.next = 0;
    if (run.keeps_control && (run.flags & edge_flag::no_target) == 0) machine_.add_moves(run.pid, to.moves);
    if (to.moves.empty()) {
      effects_.remove_finished(processes_, run);
      visitor.arrive(run);
    } else if (!visitor.enter(run)) {
      to.moves.clear();
    } else {
      to.entered = is_last ? to.entered + 1 : 1;
      if (!is_last) ++depth;
      // Each level holds a state.
      if (depth * run.state.size() > system_.request.step_memory) visitor.stopped = true;
    }
  }
  return true;
}

void Interpreter::write(Run& run, std::uint32_t initiator, std::span<const Happening> happenings) {
  const bool has_target = (run.flags & edge_flag::no_target) == 0;
  if (has_target) clear_scratch(system_, run.state);
  if (listener_) listener_(run, happenings);
  Edge& edge = out_->add(has_target ? StateView(run.state) : StateView());
  edge.flags = run.flags;
  edge.marks = selection_.marks;
  if (system_.request.actors) {
    edge.initiator = static_cast<std::uint16_t>(initiator);
    edge.actors = run.actors;
  }
  if (!system_.observes() || !has_target) return;
  add_events(system_, happenings, *out_);
  write_changes(run);
}

void Interpreter::write_changes(const Run& run) {
  const Program& program = system_.program;
  for (const Watched& watched : system_.changes) {
    const std::uint32_t address = machine_.address(watched.load, claim_pid);
    const std::int32_t value = read_scalar(run.state.data() + address, watched.load.scalar);
    if (value != read_scalar(source_.data() + address, watched.load.scalar))
      out_->add_event(
          {fmt::format("{}={}", watched.name, show_value(program, watched.load.scalar, value)), run.pid});
  }
}

}  // namespace trawl::promela
