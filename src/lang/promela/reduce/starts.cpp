// Most models have one process, usually `init`, from which all started ones descend. Its own pid is known,
// and no older process can be removed while it lives, so much can be told from where its `run`s stand.
#include "lang/promela/reduce/starts.hpp"

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"

namespace trawl::promela {
namespace {

/// By point: a `run` of its own process may follow, and may have gone before.
struct AroundStarts {
  explicit AroundStarts(const Program& program)
      : before(program.points.size()), after(program.points.size()) {
    Graph next(program.points.size());
    for (Id id = 0; id < program.points.size(); ++id) {
      for (const Option& option : program.points[id].options) {
        const Step& step = program.steps[option.step];
        if (step.target != none) next[id].push_back(step.target);
        if (starts_process(step)) before[id] = after[step.target] = true;
      }
    }
    mark_predecessors(next, before);
    mark_predecessors(reversed(next), after);
  }

  std::vector<bool> before;
  std::vector<bool> after;
};

/// The one process that exists from the start and has a `run`, if no other has its proctype. Otherwise none.
Id find_ancestor(const Program& program) {
  Id found = none;
  for (const Step& step : program.steps) {
    if (!starts_process(step) || program.proctypes[step.proctype].instances == 0) continue;
    if (program.proctypes[step.proctype].instances > 1 || (found != none && found != step.proctype))
      return none;
    found = step.proctype;
  }
  const bool is_started = std::ranges::any_of(
      program.steps, [&](const Step& step) { return starts_process(step) && step.spawn->proctype == found; });
  return is_started ? none : found;
}

/// The number that is added to `_nr_pr`, if the expression is such a sum.
std::optional<std::int32_t> offset_of_count(const Expr& expr) {
  if (expr.op == Op::process_count) return 0;
  const bool is_sum =
      expr.op == Op::add && expr.operands[0].op == Op::process_count && expr.operands[1] == constant(1);
  return is_sum ? std::optional(1) : std::nullopt;
}

class CountReader {
 public:
  CountReader(const Program& program, Id ancestor)
      : program_(program), ancestor_(ancestor), is_early_(program.steps.size()) {
    bool is_youngest = true;
    for (Id id = 0; id < program.proctypes.size(); ++id) {
      if (id <= ancestor) least_count_ += static_cast<std::int32_t>(program.proctypes[id].instances);
      is_youngest = is_youngest && (id <= ancestor || program.proctypes[id].instances == 0);
    }
    for (Id id = 0; id < is_early_.size(); ++id)
      is_early_[id] = is_youngest && program.steps[id].proctype == ancestor && !program.steps[id].spawn;
    const AroundStarts around(program);
    for (Id id = 0; id < program.points.size(); ++id)
      for (const Option& option : program.points[id].options)
        if (around.after[id]) is_early_[option.step] = false;
  }

  [[nodiscard]] std::vector<bool> harmless_steps() const {
    // A wait that has an alternative, or that would break an atomic, shows that it could not go on.
    std::vector<bool> only_waits(program_.steps.size(), true);
    std::vector<bool> entered_with_control(program_.points.size());
    for (const Step& step : program_.steps)
      if (step.target != none && step.then != Step::Then::anyone) entered_with_control[step.target] = true;
    for (Id id = 0; id < program_.points.size(); ++id)
      for (const Option& option : program_.points[id].options)
        if (entered_with_control[id] || program_.points[id].options.size() > 1)
          only_waits[option.step] = false;

    std::vector<bool> harmless = is_early_;
    for (Id id = 0; id < harmless.size(); ++id)
      if (only_waits[id] && is_join(program_.steps[id])) harmless[id] = true;
    return harmless;
  }

 private:
  [[nodiscard]] bool is_join(const Step& step) const {
    const Expr& guard = step.guard;
    if (step.proctype != ancestor_ || step.kind != Step::Kind::condition || step.spawn ||
        (guard.op != Op::equal && guard.op != Op::less_equal))
      return false;
    const bool is_turned = guard.op == Op::equal && !offset_of_count(guard.operands[0]);
    const std::optional<std::int32_t> offset = offset_of_count(guard.operands[is_turned ? 1 : 0]);
    return offset && never_exceeds(guard.operands[is_turned ? 0 : 1], least_count_ + *offset);
  }

  /// It knows constants, and a local that gets only those or the count from before the first `run`.
  [[nodiscard]] bool never_exceeds(const Expr& expr, std::int32_t bound) const {
    const auto is_small = [&](const Expr& value) {
      return value.is_constant() && value.value >= 0 && value.value <= bound;
    };
    if (expr.op != Op::load) return is_small(expr);
    const Var& var = program_.variables[expr.ref];
    if (var.owner != ancestor_ || var.named_in_c || !expr.operands.empty()) return false;
    bool fits = std::ranges::all_of(program_.proctypes[ancestor_].initialisers, [&](const Store& store) {
      return store.target.ref != expr.ref || is_small(store.value);
    });
    for (Id id = 0; id < program_.steps.size(); ++id) {
      const Step& step = program_.steps[id];
      for (const ReceiveField& field : step.pattern)
        fits = fits && (field.kind != ReceiveField::Kind::store || field.expr.ref != expr.ref);
      for (const Store& store : step.stores) {
        const std::optional<std::int32_t> offset = offset_of_count(store.value);
        fits = fits && (store.target.ref != expr.ref || is_small(store.value) ||
                        (is_early_[id] && offset && least_count_ + *offset <= bound));
      }
    }
    return fits;
  }

  const Program& program_;
  const Id ancestor_;
  std::int32_t least_count_ = 0;  ///< the ancestor and the older processes
  std::vector<bool> is_early_;    ///< by step: only those processes exist
};

}  // namespace

bool has_fixed_pids(const Program& program) {
  if (std::ranges::none_of(program.steps, starts_process)) return true;
  // The ancestor starts all others in one transition. Until then it keeps the older ones from being removed.
  const Id ancestor = find_ancestor(program);
  if (ancestor == none ||
      std::ranges::any_of(
          program.steps,
          [&](const Step& step) { return starts_process(step) && step.proctype != ancestor; }) ||
      std::any_of(program.proctypes.begin() + ancestor + 1, program.proctypes.end(),
                  [](const Proctype& proctype) { return proctype.instances > 0 && proctype.end != none; }))
    return false;
  const AroundStarts around(program);
  const std::vector<bool> resting = resting_points(program);
  for (Id id = 0; id < program.points.size(); ++id)
    if (resting[id] && around.before[id] && around.after[id]) return false;
  return true;
}

std::vector<bool> steps_that_count_harmlessly(const Program& program) {
  const Id ancestor = find_ancestor(program);
  return ancestor == none ? std::vector<bool>(program.steps.size())
                          : CountReader(program, ancestor).harmless_steps();
}

}  // namespace trawl::promela
