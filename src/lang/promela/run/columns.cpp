// Symbolic execution (King 1976) of one transition. It follows the interpreter's walk, but where the
// interpreter would ask whether an option is executable, it goes both ways, and notes the condition for each.
// A state in which anything fails is left to the interpreter, so errors need no more than that one condition.

#include "lang/promela/run/columns.hpp"

#include <algorithm>

#include "lang/promela/run/column_values.hpp"

namespace trawl::promela {
namespace {

/// Every way is computed for every state, so few are worth it.
constexpr std::size_t most_ways = 16;
constexpr std::size_t most_symbolic_steps = 500;

class SymbolicWalk {
 public:
  using Value = ColumnCode::Value;

  SymbolicWalk(const System& system, const Machine& machine, std::uint32_t pid)
      : system_(system),
        program_(system.program),
        frame_(machine.frame(pid)),
        is_youngest_(pid + 1 == machine.processes()),
        values_(system, machine, pid, result_.code) {}

  ColumnProgram from(const Point& point, OptionRange options) && {
    const SymbolicState source;
    for (const auto [step, executable] : choices(point, options, source, result_.code.constant(1)))
      take(*step, source, executable, false);
    result_.exceptional = values_.failed();
    for (ColumnProgram::Way& way : result_.ways)
      way.taken = values_.both(way.taken, values_.negation(result_.exceptional));
    return std::move(result_);
  }

 private:
  struct Choice {
    const Step* step;
    Value executable;  ///< and the point is reached
  };

  /// As Machine::add_options().
  std::vector<Choice> choices(const Point& point, OptionRange range, const SymbolicState& state,
                              Value reached) {
    std::vector<Choice> found;
    for (std::uint32_t i = range.begin; i < std::min<std::size_t>(range.end, point.options.size()); ++i) {
      const Option& option = point.options[i];
      const Step& step = program_.steps[option.step];
      if (step.kind > Step::Kind::print || step.spawn || ++steps_ > most_symbolic_steps)
        throw NotForColumns{};
      Value open = reached;
      for (std::uint32_t rival = range.begin; rival < i; ++rival) {
        if (rival < option.outranked_by || rival >= option.group_start)
          open = values_.both(open, values_.negation(found[rival - range.begin].executable));
      }
      found.push_back({&step, values_.both(open, values_.is_true(step.guard, state, open))});
    }
    return found;
  }

  /// As Effects::take(), and what Interpreter::walk() does next.
  void take(const Step& step, SymbolicState state, Value reached, bool merged) {
    if (result_.code.constant_of(reached) == 0) return;
    execute(step, state, reached);
    const Point& point = program_.points[step.target];
    // The state gets shorter.
    if (point.vanishes && is_youngest_) return values_.fail_if(reached);
    const Step::Then then = merged ? Step::Then::anyone : step.then;
    if (then == Step::Then::anyone && !point.transient) return arrive(state, reached);

    const std::vector<Choice> next = choices(point, {}, state, reached);
    Value none_taken = reached;
    for (const Choice& choice : next) {
      // An atomic takes each executable option, a d_step the first, and merging the only one.
      Value taken = choice.executable;
      for (const Choice& other : next) {
        const bool excludes =
            then == Step::Then::anyone ? &other != &choice : then == Step::Then::d_step && &other < &choice;
        if (excludes) taken = values_.both(taken, values_.negation(other.executable));
      }
      take(*choice.step, state, taken, then == Step::Then::anyone);
      none_taken = values_.both(none_taken, values_.negation(taken));
    }
    const bool always_goes_on =
        then != Step::Then::anyone &&
        std::ranges::any_of(next, [](const Choice& choice) { return choice.step->guard.is_true(); });
    if (always_goes_on || (next.size() == 1 && next.front().step->guard.is_true())) return;
    if (then == Step::Then::d_step) return values_.fail_if(none_taken);
    arrive(state, none_taken);
  }

  void execute(const Step& step, SymbolicState& state, Value reached) {
    for (const Store& store : step.stores) values_.store(store, state, reached);
    for (const Expr& value : step.values) {
      const Value holds = values_.is_true(value, state, reached);
      if (step.kind == Step::Kind::assertion) values_.fail_if(values_.both(reached, values_.negation(holds)));
    }
    ColumnCode& code = result_.code;
    if (step.target == none) throw NotForColumns{};
    if (const Point& target = program_.points[step.target]; !target.in_d_step())
      state.write(code, frame_, system_.layout.code, code.constant(static_cast<std::int32_t>(target.code)));
    for (const Slot& slot : step.resets) {
      const std::uint32_t first = frame_ + program_.variables[slot.variable].offset + slot.offset;
      for (std::uint32_t offset = first; offset < first + slot.size; ++offset)
        state.write(code, offset, byte_scalar, code.constant(0));
    }
  }

  void arrive(const SymbolicState& state, Value reached) {
    if (result_.code.constant_of(reached) == 0) return;
    if (result_.ways.size() == most_ways) throw NotForColumns{};
    std::vector<ColumnProgram::Write> writes = state.writes(result_.code);
    std::erase_if(writes, [&](const ColumnProgram::Write& write) {
      return write.offset >= system_.layout.scratch_begin && write.offset < system_.layout.scratch_end;
    });
    result_.ways.push_back({reached, std::move(writes)});
  }

  const System& system_;
  const Program& program_;
  const std::uint32_t frame_;
  const bool is_youngest_;
  ColumnProgram result_;
  ColumnValues values_;
  std::size_t steps_ = 0;
};

}  // namespace

std::optional<ColumnProgram> steps_as_columns(const System& system, const Machine& machine, std::uint32_t pid,
                                              OptionRange options) try {
  const Proctype& proctype = machine.proctype(pid);
  const Program& program = system.program;
  if (proctype.deterministic || !proctype.provided.is_true() || program.has_priorities || program.has_last)
    return std::nullopt;
  return SymbolicWalk(system, machine, pid).from(machine.point(pid), options);
} catch (const NotForColumns&) {
  return std::nullopt;
}

}  // namespace trawl::promela
