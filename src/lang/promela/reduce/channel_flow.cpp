// An escape analysis (Park and Goldberg 1992) by types alone: it lists the harmless uses of a channel value,
// and takes every other use for an escape.
#include "lang/promela/reduce/channel_flow.hpp"

#include <algorithm>

namespace trawl::promela {
namespace {

bool is_channel(const Expr& expr) {
  return expr.op == Op::own_channel ||
         (expr.reads_variable() && expr.scalar.meaning == Scalar::Meaning::channel);
}

bool leaks_as_channel(const Expr& expr);

/// For an expression whose value is used as a number.
bool leaks(const Expr& expr) {
  if (is_channel(expr)) return true;
  if ((expr.op == Op::equal || expr.op == Op::not_equal) && std::ranges::any_of(expr.operands, is_channel))
    return std::ranges::any_of(expr.operands, leaks_as_channel);
  const bool looks_at_channel = expr.op == Op::length || expr.op == Op::full || expr.op == Op::poll;
  return (looks_at_channel && leaks_as_channel(expr.operands[0])) ||
         std::any_of(expr.operands.begin() + (looks_at_channel ? 1 : 0), expr.operands.end(), leaks);
}

/// For an expression whose value is used as a channel.
bool leaks_as_channel(const Expr& expr) {
  if (expr == constant(0)) return false;
  return !is_channel(expr) || expr.op == Op::remote_load || std::ranges::any_of(expr.operands, leaks);
}

bool leaks_by_copy(const Program& program, const Expr& target, const Expr& value) {
  if (std::ranges::any_of(target.operands, leaks)) return true;
  if (!is_channel(target)) return leaks(value);
  return program.variables[target.ref].owner == none || leaks_as_channel(value);
}

bool leaks_in_step(const System& system, const Step& step) {
  const Program& program = system.program;
  if (step.spawn) {
    const std::vector<Expr>& parameters = program.proctypes[step.spawn->proctype].parameters;
    for (std::size_t i = 0; i < step.spawn->arguments.size(); ++i)
      if (leaks_by_copy(program, parameters[i], step.spawn->arguments[i])) return true;
    if (leaks(step.spawn->condition)) return true;
  }
  const bool values_matter = step.kind != Step::Kind::print || system.request.events.prints;
  return leaks(step.guard) || (step.uses_channel() && leaks_as_channel(step.channel)) ||
         std::ranges::any_of(
             step.values,
             [&](const Expr& value) { return (values_matter || can_fail(value)) && leaks(value); }) ||
         std::ranges::any_of(step.pattern, leaks, &ReceiveField::expr) ||
         std::ranges::any_of(step.stores, [&](const Store& store) {
           return leaks_by_copy(program, store.target, store.value);
         });
}

bool holds_channel(const Program& program, const Type& type) {
  if (type.structure == none) return type.scalar.meaning == Scalar::Meaning::channel;
  return std::ranges::any_of(program.structures[type.structure].fields, [&](const Structure::Field& field) {
    return holds_channel(program, field.type);
  });
}

}  // namespace

std::optional<Place> where_channels_escape(const System& system) {
  const Program& program = system.program;
  for (const Var& var : program.variables)
    if (var.named_in_c && holds_channel(program, var.type)) return var.place;
  for (const Store& store : program.initialisers) {
    const bool is_global_channel = is_channel(store.target) && store.value.is_constant() &&
                                   static_cast<std::uint32_t>(store.value.value) <= program.channels.size();
    if (!is_global_channel && leaks_by_copy(program, store.target, store.value))
      return program.variables[store.target.ref].place;
  }
  for (const Proctype& proctype : program.proctypes) {
    if (leaks(proctype.provided)) return proctype.place;
    for (const Store& store : proctype.initialisers)
      if (leaks_by_copy(program, store.target, store.value)) return program.variables[store.target.ref].place;
  }
  for (const Step& step : program.steps)
    if (leaks_in_step(system, step)) return step.place;
  if (std::ranges::any_of(program.atoms, leaks)) return Place{};
  return std::nullopt;
}

}  // namespace trawl::promela
