// Reads a never claim as a Büchi automaton over its comparisons, so that logic/stuttering can judge it. The
// comparisons are taken to be unrelated, which can only make a claim look more exacting than it is.
#include "lang/promela/reduce/claims.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "lang/promela/ir/transitions.hpp"
#include "logic/limits.hpp"
#include "logic/stuttering.hpp"

namespace trawl::promela {
namespace {

using logic::Condition;

/// The ways through the claim's atomic sequences may be exponentially many, or go round a loop.
constexpr std::size_t most_followed_steps = 100'000;
constexpr std::size_t longest_move = 100;

/// Completes "the never claim ...".
struct NotAnAutomaton {
  const char* why;
  Place place;
};

class ClaimReader {
 public:
  explicit ClaimReader(const Program& program) : program_(program) {}

  logic::Automaton read(const Proctype& claim) && {
    automaton_.sink = sink;
    automaton_.states = {{}, {{.target = sink}}};
    points_ = {claim.start, none};
    for (source_ = 0; source_ < points_.size(); ++source_)
      if (source_ != sink) follow(points_[source_], logic::every_letter, 0);
    return std::move(automaton_);
  }

 private:
  static constexpr std::uint32_t sink = 1;

  Condition truth(const Expr& expr) {
    const auto operand = [&](std::size_t index) { return truth(expr.operands[index]); };
    const auto denied = [&](Op opposite) {
      return conditions_.negation(truth({.op = opposite, .operands = expr.operands}));
    };
    switch (expr.op) {
      case Op::constant:
        return expr.is_true() ? logic::every_letter : logic::no_letter;
      case Op::logical_not:
        return conditions_.negation(operand(0));
      case Op::logical_and:
      case Op::logical_or: {
        const Condition left = operand(0);
        return expr.op == Op::logical_and ? conditions_.both(left, operand(1))
                                          : conditions_.either(left, operand(1));
      }
      case Op::not_equal:
        return denied(Op::equal);
      case Op::greater_equal:
        return denied(Op::less);
      case Op::greater:
        return denied(Op::less_equal);
      default:
        break;
    }
    if (expr.op == Op::equal && expr.operands[1] == constant(0)) return conditions_.negation(operand(0));
    const auto index = static_cast<std::uint32_t>(std::ranges::find(atoms_, expr) - atoms_.begin());
    if (index == logic::limit::atoms) throw InputError("too many conditions");
    if (index == atoms_.size()) atoms_.push_back(expr);
    return conditions_.variable(index);
  }

  /// Adds the moves that go on from a point on these letters. Returns the letters on which there are none.
  Condition follow(Id point, Condition letters, std::size_t depth) {
    std::vector<Condition> executable;
    Condition blocked = letters;
    for (const Option& option : program_.points[point].options) {
      const Step& step = program_.steps[option.step];
      if (step.kind != Step::Kind::condition && step.kind != Step::Kind::assertion &&
          step.kind != Step::Kind::print)
        throw NotAnAutomaton{"does more than test conditions", step.place};
      if (can_fail(step) && step.kind == Step::Kind::print)
        throw NotAnAutomaton{"prints a value that may have a run-time error", step.place};
      if (++followed_ > most_followed_steps || depth > longest_move)
        throw NotAnAutomaton{"has too long an atomic sequence", step.place};
      Condition open = conditions_.both(letters, truth(step.guard));
      for (std::uint32_t rival = 0; rival < executable.size(); ++rival)
        if (rival < option.outranked_by || rival >= option.group_start)
          open = conditions_.without(open, executable[rival]);
      executable.push_back(open);
      blocked = conditions_.without(blocked, open);
      if (open != logic::no_letter) take(step, open, depth);
    }
    return blocked;
  }

  void take(const Step& step, Condition letters, std::size_t depth) {
    if (step.kind == Step::Kind::assertion) {
      const Condition holds = truth(step.values[0]);
      arrive(sink, conditions_.without(letters, holds));
      letters = conditions_.both(letters, holds);
    }
    if (step.then != Step::Then::anyone) letters = follow(step.target, letters, depth + 1);
    if (letters == logic::no_letter) return;
    if (step.then == Step::Then::d_step) throw NotAnAutomaton{"has a d_step that may block", step.place};
    arrive(program_.points[step.target].is_final ? sink : state_of(step.target), letters);
  }

  std::uint32_t state_of(Id point) {
    conditions_.spend(points_.size());
    const auto state = static_cast<std::uint32_t>(std::ranges::find(points_, point) - points_.begin());
    if (state == points_.size()) {
      points_.push_back(point);
      automaton_.states.emplace_back();
    }
    return state;
  }

  void arrive(std::uint32_t target, Condition letters) {
    if (letters == logic::no_letter) return;
    logic::Label label{letters};
    if ((program_.points[points_[source_]].marks & mark::accept) == 0) label.gaps.push_back({0, letters});
    automaton_.states[source_].push_back({target, std::move(label)});
  }

  const Program& program_;
  logic::Automaton automaton_;
  logic::Conditions& conditions_ = automaton_.conditions;
  std::vector<Expr> atoms_;
  std::vector<Id> points_;  ///< by state
  std::uint32_t source_ = 0;
  std::size_t followed_ = 0;
};

logic::Stuttering stuttering_of_claim(const System& system) try {
  logic::Automaton automaton = ClaimReader(system.program).read(system.program.proctypes[system.claim]);
  const logic::Stuttering own = stuttering_of(automaton);
  if (own != logic::Stuttering::ignored || system.request.atoms.empty()) return own;
  // A process's accept label counts on every run that the claim can follow.
  for (std::vector<logic::Transition>& transitions : automaton.states)
    for (logic::Transition& transition : transitions) transition.label.gaps.clear();
  return stuttering_of(std::move(automaton));
} catch (const InputError&) {
  return logic::Stuttering::too_large;
}

}  // namespace

std::string why_claim_counts_steps(const System& system) try {
  const logic::Stuttering stuttering = stuttering_of_claim(system);
  if (stuttering == logic::Stuttering::ignored) return {};
  const Place& place = system.program.proctypes[system.claim].place;
  return fmt::format("the never claim at {}:{} {}; an ltl block without X keeps them on", place.file,
                     place.line,
                     stuttering == logic::Stuttering::noticed ? "may count steps"
                                                              : "is too large to tell if it counts steps");
} catch (const NotAnAutomaton& refusal) {
  return fmt::format(
      "the never claim {} at {}:{}, and so may count steps; an ltl block without X keeps them on",
      refusal.why, refusal.place.file, refusal.place.line);
}

}  // namespace trawl::promela
