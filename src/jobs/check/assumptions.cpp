// `A -> B` holds vacuously if no run satisfies A: the antecedent failure of Beatty and Bryant (1994). A run
// that does is a counterexample to `!A`, so the usual search for cycles finds one.

#include "jobs/check/assumptions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/cycles/cycles.hpp"

namespace trawl {
namespace {

using engine::Fault;
using logic::Formula;
using logic::Op;

bool is_temporal(const Formula& formula) {
  return formula.op >= Op::next || std::ranges::any_of(formula.operands, is_temporal);
}

/// What each conclusion of the formula rests on, given `outer`.
void gather_assumptions(const Formula& formula, const std::optional<Formula>& outer,
                        std::vector<Formula>& found) {
  if (formula.op == Op::implication) {
    const Formula& own = formula.operands[0];
    gather_assumptions(formula.operands[1], outer ? apply(Op::conjunction, *outer, own) : own, found);
  } else if (formula.op == Op::conjunction) {
    for (const Formula& part : formula.operands) gather_assumptions(part, outer, found);
  } else if (outer && is_temporal(*outer) && std::ranges::count(found, *outer) == 0) {
    found.push_back(*outer);
  }
}

/// False also where the search cannot tell. That must not cost the verdict, which is known by now.
bool is_never_met(const Formula& assumption, const std::string& name, const CheckContext& context,
                  const Request& request, std::uint64_t most_states) {
  try {
    Claim claim = claim_of(assumption, true);
    claim.fair = context.is_fair();
    const std::unique_ptr<Product> product =
        build_product(context.specification(), request, std::move(claim));
    SearchRun run(context.session, *product, "the assumption of " + name);
    engine::SearchOptions& options = run.options();
    options.reactions[Fault::assertion] = options.reactions[Fault::deadlock] = engine::Reaction::ignore;
    options.max_states = most_states;
    const auto [found, lasso] = engine::search_cycles(*product, context.session.exchange(), options);
    (void)run.finish(found);
    if (found.puts_off) {
      Request cautious = request;
      cautious.may_put_off = false;
      return is_never_met(assumption, name, context, cautious, most_states);
    }
    return found.complete && found.exact && !lasso && !found.findings[Fault::violation] &&
           !found.findings[Fault::error];
  } catch (const InputError&) {
    // It is too large to translate by itself.
    return false;
  } catch (const SharedFailure&) {
    // A batch job's node has no compiler.
    return false;
  }
}

}  // namespace

void warn_of_unmet_assumptions(const std::string& name, const TemporalGoal& goal, const CheckContext& context,
                               const Request& request, std::uint64_t states) {
  if (!goal.formula) return;
  // A warning is worth about as much work as the verdict took.
  const std::uint64_t most_states = std::max<std::uint64_t>(2 * states, 100'000);
  std::vector<Formula> assumptions;
  gather_assumptions(*goal.formula, std::nullopt, assumptions);
  const Session::SavingScope unsaved(context.session, nullptr);
  for (const Formula& assumption : assumptions) {
    if (!is_never_met(assumption, name, context, request, most_states)) continue;
    context.session.warn({.place = goal.place,
                          .message = fmt::format("{} holds, but no {}run meets its assumption `{}`", name,
                                                 context.is_fair() ? "fair " : "",
                                                 text_of(assumption, context.specification())),
                          .hint = "a run that stops repeats its last state for ever"});
  }
}

}  // namespace trawl
