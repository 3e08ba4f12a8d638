#include "lang/promela/lower/steps.hpp"

#include <fmt/core.h>

#include "base/lexer.hpp"
#include "lang/promela/lower/expressions.hpp"

namespace trawl::promela {
namespace {

class StepLowerer {
 public:
  StepLowerer(LowerContext& context, const syntax::Stmt& stmt)
      : context_(context), stmt_(stmt), expressions_(context, ExpressionLowerer::Setting::statement) {}

  Step lower() {
    using Kind = syntax::Stmt::Kind;
    step_.text = stmt_.text;
    switch (stmt_.kind) {
      case Kind::condition:
        step_.guard = expressions_.truth(stmt_.operands[0]);
        break;
      case Kind::assignment:
        assignment();
        break;
      case Kind::send:
      case Kind::receive:
        transfer();
        break;
      case Kind::assertion:
        step_.kind = Step::Kind::assertion;
        step_.values.push_back(expressions_.truth(stmt_.operands[0]));
        break;
      case Kind::print:
        print();
        break;
      case Kind::set_priority:
        set_priority(expressions_.value(stmt_.operands[0]));
        break;
      case Kind::c_code:
        step_.kind = Step::Kind::c_code;
        step_.c_snippet = context_.add_c_snippet(*stmt_.c, false);
        break;
      default:
        step_.is_else = true;
    }
    if (expressions_.spawn) take_spawn(std::move(*expressions_.spawn));
    return std::move(step_);
  }

 private:
  [[nodiscard]] Proctype::Kind owner_kind() const {
    return context_.program.proctypes[context_.proctype].kind;
  }

  void assignment() {
    const syntax::Expr& left = stmt_.operands[0];
    const syntax::Expr& right = stmt_.operands[1];
    if (left.kind == syntax::Expr::Kind::name && left.text == "_") {
      // Like a print of nothing: the value is evaluated for its errors and its `run`.
      step_.kind = Step::Kind::print;
      step_.values.push_back(expressions_.truth(right));
      return;
    }
    if (left.kind == syntax::Expr::Kind::name && left.text == "_priority")
      return set_priority(expressions_.value(left).operands[0]);

    Expr target = expressions_.target(left);
    const Id set = expressions_.mtype_set_of(right);
    if (set != none && target.scalar.meaning == Scalar::Meaning::mtype && target.scalar.mtype_set != set)
      context_.fail(right.where, fmt::format("'{}' belongs to another mtype than '{}'", right.text,
                                             syntax::to_text(left)));
    if (owner_kind() == Proctype::Kind::claim && context_.program.variables[target.ref].owner == none)
      context_.warn(stmt_.where, "this claim changes the model that it watches");
    step_.kind = Step::Kind::assignment;
    step_.stores.push_back({std::move(target), expressions_.truth(right)});
  }

  void set_priority(Expr pid) {
    context_.use_priorities(stmt_.where);
    step_.kind = Step::Kind::set_priority;
    step_.values = {std::move(pid), expressions_.value(stmt_.operands[1])};
  }

  void transfer() {
    if (owner_kind() == Proctype::Kind::claim)
      context_.fail(stmt_.where, "a claim cannot send or receive", "to look at a channel, write c?[...]");
    const bool sends = stmt_.kind == syntax::Stmt::Kind::send;
    const auto fields = std::span(stmt_.operands).subspan(1);
    step_.kind = sends ? Step::Kind::send : Step::Kind::receive;
    step_.channel = expressions_.channel(stmt_.operands[0]);
    step_.out_of_order = stmt_.out_of_order;
    step_.keeps_message = stmt_.keeps_message;
    // In a trace block a send is a pattern too.
    if (!sends || owner_kind() != Proctype::Kind::process) {
      step_.pattern = expressions_.pattern(fields);
      if (owner_kind() == Proctype::Kind::process) note_transfer(step_.pattern.size());
      return;
    }
    step_.values = expressions_.fields(fields);
    note_transfer(step_.values.size());
    if (step_.values.size() > context_.widest_send) {
      context_.widest_send = step_.values.size();
      context_.widest_send_at = stmt_.where;
    }
  }

  void note_transfer(std::size_t fields) {
    // With a macro in it, the statement's text is not what the line holds.
    const std::string_view line = context_.sources.line(stmt_.where);
    const bool is_as_written =
        line.substr(std::min<std::size_t>(stmt_.where.column - 1, line.size())).starts_with(stmt_.text);
    context_.transfers.push_back(
        {step_.channel.ref,
         fields,
         {stmt_.where, is_as_written ? static_cast<std::uint32_t>(stmt_.text.size()) : 0}});
  }

  void print() {
    step_.kind = Step::Kind::print;
    step_.format = stmt_.name.text.empty() ? "%e" : unquote(stmt_.name.text);
    for (const syntax::Expr& argument : stmt_.operands) step_.values.push_back(expressions_.value(argument));
  }

  void take_spawn(Spawn spawn) {
    if (step_.uses_channel())
      context_.fail(stmt_.where, "'run' cannot stand in a send or receive",
                    "assign its value to a variable first");
    // The guard is evaluated before the process starts, and a new pid is never 0.
    if (step_.guard.op == Op::process_count) step_.guard = constant(1);
    Expr guard = std::exchange(step_.guard, constant(1));
    for_each_expr(step_, [](Expr& expr, Use) { after_spawn(expr); });
    step_.guard = std::move(guard);
    step_.spawn = Box(std::move(spawn));
  }

  LowerContext& context_;
  const syntax::Stmt& stmt_;
  ExpressionLowerer expressions_;
  Step step_;
};

}  // namespace

Step lower_step(LowerContext& context, const syntax::Stmt& stmt) {
  return StepLowerer(context, stmt).lower();
}

}  // namespace trawl::promela
