#include "lang/promela/run/interpreter.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "lang/promela/run/atomic_graph.hpp"
#include "lang/promela/run/printing.hpp"
#include "model/impatience.hpp"

namespace trawl::promela {
namespace {

/// An atomic sequence that takes more steps is searched with a visited set. The result does not depend on
/// this number: a cycle exceeds any, and without one both ways give the same edges.
constexpr std::size_t steps_without_visited_set = 4096;

class EveryPath final : public WalkVisitor {
 public:
  explicit EveryPath(std::function<void(Run&)> write) : write_(std::move(write)) {}
  bool enter(Run& /*run*/) override {
    stopped = ++steps_ % steps_without_visited_set == 0 && Impatience::says_give_up();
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

bool is_observed(const std::vector<std::string>& patterns, const std::string& name) {
  // `q` also selects `q[0]`, and `q[0]` is a name before it is a pattern.
  const std::string base = name.substr(0, name.find('['));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), base.c_str(), 0) == 0;
  });
}

}  // namespace

Interpreter::Interpreter(const System& system, std::span<std::uint8_t> coverage)
    : system_(system), machine_(system), effects_(system, machine_, coverage) {
  effects_.keep_log(system.observes());
}

Interpreter::Listener Interpreter::listen(Listener listener) {
  std::swap(listener_, listener);
  effects_.keep_log(listener_ != nullptr || system_.observes());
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
  machine_.open(state);
  source_ = state;
  processes_ = machine_.processes();
  selection_ = selection;
  out_ = &out;
  if (selection.only != none) return expand_process(selection.only);
  bool moved = false;
  for (std::uint32_t pid = 0; pid < processes_; ++pid)
    moved = (pid != selection.except && expand_process(pid)) || moved;
  return moved;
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
  machine_.view(source_.data(), processes_);
  if (machine_.point(pid).may_loop) {
    StepCounter counter;
    if (!walk(pid, counter)) return false;
    if (counter.stopped) {
      expand_looping(pid);
      return true;
    }
  }
  EveryPath paths([this, pid](Run& run) { write(run, pid); });
  const bool moved = walk(pid, paths);
  if (paths.stopped) give_up(pid);
  return moved;
}

void Interpreter::expand_looping(std::uint32_t pid) {
  const auto write_edge = [this, pid](Run& run) { write(run, pid); };
  AtomicGraph graph(system_.request.step_memory);
  walk(pid, graph);
  if (graph.stopped) {
    give_up(pid);
  } else if (graph.has_cycle()) {
    met_cycle_ = true;
    DistinctExits exits(graph, system_, machine_, write_edge);
    walk(pid, exits);
  } else {
    EveryPath paths(write_edge);
    walk(pid, paths);
    if (paths.stopped) give_up(pid);
  }
}

void Interpreter::give_up(std::uint32_t pid) {
  machine_.view(source_.data(), processes_);
  system_.abandoned->add(system_.program.steps[machine_.point(pid).options.front().step].place);
  Run given_up{.pid = pid, .flags = edge_flag::gave_up};
  write(given_up, pid);
}

Interpreter::Level& Interpreter::level(std::size_t depth) {
  if (depth == levels_.size()) levels_.emplace_back();
  return levels_[depth];
}

bool Interpreter::walk(std::uint32_t pid, WalkVisitor& visitor) {
  Level& root = level(0);
  root.moves.clear();
  machine_.view(source_.data(), processes_);
  machine_.timeout = selection_.timeout;
  machine_.add_moves(pid, root.moves);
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
      bytes.assign(source_.begin(), source_.end());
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
      visitor.arrive(run);
    } else if (!visitor.enter(run)) {
      to.moves.clear();
    } else {
      to.entered = is_last ? to.entered + 1 : 1;
      if (!is_last) ++depth;
    }
  }
  return true;
}

void Interpreter::write(Run& run, std::uint32_t initiator) {
  const bool has_target = (run.flags & edge_flag::no_target) == 0;
  if (has_target) clear_scratch(system_, run.state);
  if (listener_) listener_(run, effects_.log(run));
  Edge& edge = out_->add(has_target ? StateView(run.state) : StateView());
  edge.flags = run.flags;
  edge.marks = selection_.marks;
  if (system_.request.actors) {
    edge.initiator = static_cast<std::uint16_t>(initiator);
    edge.actors = run.actors;
  }
  if (system_.observes() && has_target) write_events(run);
}

void Interpreter::write_events(const Run& run) {
  const Program& program = system_.program;
  const Observation& observed = system_.request.events;
  std::string line;
  std::uint32_t printer = 0;
  for (const Happening& happening : effects_.log(run)) {
    if (happening.queue.type != nullptr && !happening.answers &&
        is_observed(observed.channels, happening.queue.channel->name)) {
      const std::string fields =
          joined_by_commas(show_message(program, *happening.queue.type, happening.message));
      const char mark = happening.step->kind == Step::Kind::send ? '!' : '?';
      out_->add_event({happening.queue.channel->name + mark + fields, happening.pid});
    }
    if (!observed.prints) continue;
    for (const char letter : happening.output) {
      if (line.empty()) printer = happening.pid;
      if (letter != '\n') {
        line += letter;
      } else {
        out_->add_event({std::exchange(line, {}), printer});
      }
    }
  }
  if (!line.empty()) out_->add_event({line, printer});

  for (const Watched& watched : system_.changes) {
    const std::uint32_t address = machine_.address(watched.load, claim_pid);
    const std::int32_t value = read_scalar(run.state.data() + address, watched.load.scalar);
    if (value != read_scalar(source_.data() + address, watched.load.scalar))
      out_->add_event(
          {fmt::format("{}={}", watched.name, show_value(program, watched.load.scalar, value)), run.pid});
  }
}

}  // namespace trawl::promela
