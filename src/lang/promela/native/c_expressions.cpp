#include "lang/promela/native/c_expressions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::promela {
namespace {

std::string_view infix_of(Op op) {
  constexpr std::string_view symbols[] = {"+", "-",  "*",  "/", "%",  "<<", ">>", "&",  "|",
                                          "^", "==", "!=", "<", "<=", ">",  ">=", "&&", "||"};
  return symbols[static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::add)];
}

class ValueWriter {
 public:
  ValueWriter(const System& system, Id proctype)
      : system_(system), program_(system.program), proctype_(proctype) {}

  [[nodiscard]] std::string value(const Expr& expr) const {
    const auto operand = [&](std::size_t index) { return value(expr.operands[index]); };
    switch (expr.op) {
      case Op::constant:
        return expr.value >= 0 ? std::to_string(expr.value)
                               : fmt::format("(int){}u", static_cast<std::uint32_t>(expr.value));
      case Op::load:
        return c_read(address(expr), expr.scalar);
      case Op::index:
        return fmt::format("INDEX({}, {})", operand(0), expr.value);
      case Op::negate:
        return fmt::format("(0 - {})", operand(0));
      case Op::logical_not:
        return fmt::format("(!{})", operand(0));
      case Op::complement:
        return fmt::format("(~{})", operand(0));
      case Op::divide:
      case Op::remainder:
        if (expr.operands[1].is_constant() && expr.operands[1].value > 0) break;
        return fmt::format("tw_{}({}, DIVISOR({}))", expr.op == Op::divide ? "divide" : "remainder",
                           operand(0), operand(1));
      case Op::shift_left:
        return fmt::format("(int)((u32){} << ({} & 31))", operand(0), operand(1));
      case Op::shift_right:
        return fmt::format("({} >> ({} & 31))", operand(0), operand(1));
      case Op::choose:
        return fmt::format("({} ? {} : {})", operand(0), operand(1), operand(2));
      default:
        if (expr.op > Op::choose) return of_the_system(expr);
    }
    return fmt::format("({} {} {})", operand(0), infix_of(expr.op), operand(1));
  }

  [[nodiscard]] std::string address(const Expr& load) const {
    const Var& var = program_.variables[load.ref];
    return fmt::format("s + {}{}{}", var.owner == none ? "" : "f + ",
                       var.offset + static_cast<std::uint32_t>(load.value),
                       load.operands.empty() ? "" : " + " + value(load.operands[0]));
  }

 private:
  /// `then` sees the process's number as `p`.
  [[nodiscard]] std::string of_process(const Expr& expr, const std::string& then) const {
    return fmt::format("({{ u32 p_ = {}; u32 p = p_; p < np ? {} : 0; }})", value(expr.operands[0]), then);
  }

  [[nodiscard]] std::string of_the_system(const Expr& expr) const {
    switch (expr.op) {
      case Op::pid:
        return "(int)pid";
      case Op::process_count:
        return "(int)np";
      case Op::timeout:
        return "(int)c->timeout";
      case Op::last:
        return fmt::format("s[{}]", system_.layout.last);
      case Op::passed_accept:
        return fmt::format("s[{}]", system_.layout.passed_accept);
      case Op::own_channel:
        return fmt::format("((int)c->channels_before[pid] + {})", expr.value + 1);
      case Op::length:
        return fmt::format("({{ {} (int)tw_length(s, q); }})",
                           CQueue(system_, expr.operands[0], proctype_, 0).look_up());
      case Op::full:
        return fmt::format("({{ {} q.type->capacity != 0 && tw_length(s, q) == q.type->capacity; }})",
                           CQueue(system_, expr.operands[0], proctype_, 0).look_up());
      case Op::poll:
        return poll(expr);
      case Op::enabled:
        return fmt::format("ANSWER(c->enabled(c, s, c->frame[np], {}, pid))", value(expr.operands[0]));
      case Op::pc_value:
        return of_process(expr, "(int)DETAIL(p).id + 1");
      case Op::priority:
        return of_process(expr, "s[c->frame[p] + PRIORITY]");
      case Op::first_process:
        return fmt::format("tw_first_process(c, s, np, {})", expr.ref);
      case Op::at_label:
        return of_process(expr, fmt::format("DETAIL(p).id == {}u", program_.labels[expr.ref]));
      case Op::remote_load:
        return remote_load(expr);
      case Op::any_marked:
        return fmt::format("tw_any_marked(c, s, np, {})", expr.value);
      case Op::all_may_stop:
        return "(np == 0 || !tw_any_marked(c, s, np, MAY_NOT_STOP))";
      default:
        return fmt::format("({{ int c_; if (!trawl_c_run({}, (u8 *)s, f, pid, &c_)) goto fail; c_; }})",
                           expr.ref);
    }
  }

  [[nodiscard]] std::string remote_load(const Expr& expr) const {
    const Var& var = program_.variables[expr.ref];
    const std::string address =
        fmt::format("s + c->frame[p] + {} + further_", var.offset + static_cast<std::uint32_t>(expr.value));
    return fmt::format("({{ int further_ = {}; {}; }})",
                       expr.operands.size() > 1 ? value(expr.operands[1]) : "0",
                       of_process(expr, fmt::format("(DETAIL(p).proctype == {} ? {} : 0)", var.owner,
                                                    c_read(address, expr.scalar))));
  }

  [[nodiscard]] std::string poll(const Expr& expr) const {
    std::vector<const Expr*> pattern;
    for (const Expr& field : std::span(expr.operands).subspan(1))
      pattern.push_back(field.op == Op::any ? nullptr : &field);
    return fmt::format(
        "({{ {} int found = 0; if (q.type->capacity == 0 || (q.type->arity < {} && tw_length(s, q))) goto "
        "fail; u32 slot; {} found; }})",
        CQueue(system_, expr.operands[0], proctype_, 0).look_up(), pattern.size(),
        CQueue::search(system_, pattern, proctype_, expr.value != 0, "found = 1; break;"));
  }

  const System& system_;
  const Program& program_;
  Id proctype_;
};

}  // namespace

std::string c_value(const System& system, const Expr& expr, Id proctype) {
  return ValueWriter(system, proctype).value(expr);
}

std::string c_address(const System& system, const Expr& load, Id proctype) {
  return ValueWriter(system, proctype).address(load);
}

std::string c_read(const std::string& address, Scalar scalar) {
  return fmt::format("{}({})",
                     scalar.bits <= 8   ? "U8"
                     : scalar.bits > 16 ? "I32"
                     : scalar.is_signed ? "I16"
                                        : "U16",
                     address);
}

std::string c_write(const std::string& address, Scalar scalar, const std::string& value) {
  if (scalar.bits == 8 * scalar.bytes()) return fmt::format("{} = {};", c_read(address, scalar), value);
  return fmt::format("{} = {} & {};", c_read(address, scalar), value, scalar.truncate(-1));
}

CQueue::CQueue(const System& system, const Expr& channel, Id proctype, std::size_t arity) {
  const Program& program = system.program;
  look_up_ = fmt::format("u32 number = {}; ", c_value(system, channel, proctype));
  if (const ChannelType* const type = program.known_type(channel, proctype)) {
    const auto index = static_cast<std::size_t>(channel.value);
    const std::string offset =
        channel.is_constant() ? std::to_string(program.channels[index - 1].offset)
                              : fmt::format("f + {}", program.proctypes[proctype].channels[index].offset);
    look_up_ +=
        fmt::format("tw_Queue q = {{&tw_types[{}], {}}};", type - program.channel_types.data(), offset);
    return;
  }
  look_up_ += "tw_Queue q = QUEUE(number);";
  const auto fits = [&](const ChannelType& type) {
    return type.fields.size() == arity || program.channel_types.size() == 1;
  };
  if (std::ranges::count_if(program.channel_types, fits) != 1) return;
  assume_arity_ = fmt::format("q.type = &tw_types[{}];", std::ranges::find_if(program.channel_types, fits) -
                                                             program.channel_types.begin());
  if (program.channel_types.size() == 1) look_up_ += std::exchange(assume_arity_, {});
}

std::string CQueue::search(const System& system, std::span<const Expr* const> pattern, Id proctype,
                           bool anywhere, const std::string& found) {
  std::string matches = "1";
  for (std::size_t i = 0; i < pattern.size(); ++i)
    if (pattern[i] != nullptr)
      matches +=
          fmt::format(" && {} == tw_get(m, q.type->fields[{}])", c_value(system, *pattern[i], proctype), i);
  return fmt::format(
      "for (slot = 0; slot < tw_length(s, q){}; slot++) {{ const u8 *m = s + q.offset + q.type->header + "
      "slot * q.type->size; if ({}) {{ {} }} }}",
      anywhere ? "" : " && slot < 1", matches, found);
}

}  // namespace trawl::promela
