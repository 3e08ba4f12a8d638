#include "lang/promela/native/c_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/native/c_expressions.hpp"

namespace trawl::promela {

std::string c_store(const System& system, const Store& store, const std::string& value, Id proctype) {
  const std::string address = c_address(system, store.target, proctype);
  if (system.program.variables[store.target.ref].elided)
    return can_fail(store.target) || can_fail(store.value)
               ? fmt::format("(void)({}); (void)({});", value, address)
               : "";
  const Scalar scalar = store.target.scalar;
  if (store.count == 1 && !can_fail(store.target) && !can_fail(store.value))
    return c_write(address, scalar, value);
  return fmt::format("{{ int x = {}; u8 *at = {}; for (u32 i = 0; i < {}; i++) {} }}", value, address,
                     store.count, c_write(fmt::format("at + i * {}", scalar.bytes()), scalar, "x"));
}

std::string c_resets(const Program& program, std::span<const Slot> slots) {
  std::string code;
  for (const Slot& slot : slots)
    code += fmt::format("__builtin_memset(s + f + {}, 0, {}); ",
                        program.variables[slot.variable].offset + slot.offset, slot.size);
  return code;
}

std::string c_stand_at(const System& system, Id point) {
  const Point& target = system.program.points[point];
  std::string code = fmt::format("CODE(s + f) = {}; ", target.code);
  if (target.is_final && marks_coverage(system))
    code += fmt::format("c->coverage[{}] = 1; ", system.program.proctypes[target.proctype].removal);
  return code;
}

std::string CStep::value(const Expr& expr) const { return c_value(system_, expr, step_.proctype); }

std::size_t CStep::arity() const {
  return step_.kind == Step::Kind::send ? step_.values.size() : step_.pattern.size();
}

bool CStep::needs_test_function() const {
  return step_.uses_channel() || step_.kind == Step::Kind::removal || can_fail(step_.guard);
}

std::string CStep::search(const std::string& found) const {
  std::vector<const Expr*> pattern;
  for (const ReceiveField& field : step_.pattern)
    pattern.push_back(field.kind == ReceiveField::Kind::match ? &field.expr : nullptr);
  return CQueue::search(system_, pattern, step_.proctype, step_.out_of_order, found);
}

std::string CStep::test() const {
  if (step_.kind == Step::Kind::removal) return "return pid + 1 == np;";
  if (!step_.uses_channel()) return fmt::format("return {} != 0; fail: return 2;", value(step_.guard));
  const CQueue queue(system_, step_.channel, step_.proctype, arity());
  if (step_.kind == Step::Kind::send)
    return fmt::format(
        "{} if (q.type->capacity == 0) return {}; if (tw_length(s, q) == q.type->capacity) return 0; return "
        "q.type->arity == {} ? 1 : 2; "
        "fail: return 2;",
        queue.look_up(), step_.in_d_step ? verdict_in_c::error : verdict_in_c::offer, arity());
  return fmt::format(
      "{} if (q.type->capacity == 0) return {}; if (tw_length(s, q) == 0) return 0; if (q.type->arity != {}) "
      "return 2; {} u32 slot; {} "
      "return 0; fail: return 2;",
      queue.look_up(), step_.keeps_message ? verdict_in_c::error : verdict_in_c::blocked, arity(),
      queue.assume_arity(), search("return 1;"));
}

std::string CStep::test_offer() const {
  std::string matches = "1";
  for (std::size_t i = 0; i < arity(); ++i)
    if (step_.pattern[i].kind == ReceiveField::Kind::match)
      matches += fmt::format(" && {} == o->v[{}]", value(step_.pattern[i].expr), i);
  // An error in the channel or the provided clause is the receiver's own, and shows when its options are
  // tried.
  return fmt::format(
      "int listens = 0; if ({} != (int)o->channel || !{}) return 0; listens = 1; if (o->arity != {}) return "
      "2; return {}; "
      "fail: return 2 * listens;",
      value(step_.channel), value(program_.proctypes[step_.proctype].provided), arity(), matches);
}

std::string CStep::make_offer(const std::string& sent_function, const std::string& settle_function) const {
  const CQueue queue(system_, step_.channel, step_.proctype, arity());
  const std::string unheard = "if (!(c->heard & CHANNEL_BIT(number))) return 0; ";
  const bool fallible = std::ranges::any_of(step_.values, [](const auto& value) { return can_fail(value); });
  std::string code = fmt::format("{} if (q.type->arity != {}) goto fail; {} {}int v[{}]; ", queue.look_up(),
                                 arity(), queue.assume_arity(), fallible ? "" : unheard, arity());
  for (std::size_t i = 0; i < arity(); ++i)
    code += fmt::format("v[{0}] = tw_truncate(q.type->fields[{0}], {1}); ", i, value(step_.values[i]));
  return code + (fallible ? unheard : "") +
         fmt::format("tw_Offer o = {{number, {}, pid, v, {}, {}}}; ", arity(), sent_function,
                     settle_function);
}

std::string CStep::send() const {
  const CQueue queue(system_, step_.channel, step_.proctype, arity());
  std::string code = fmt::format("{{ {} {} int v[{}]; ", queue.look_up(), queue.assume_arity(), arity());
  for (std::size_t i = 0; i < arity(); ++i) code += fmt::format("v[{}] = {}; ", i, value(step_.values[i]));
  code += "u32 n = tw_length(s, q); u8 *m = s + q.offset + q.type->header, *end = m + n * q.type->size; ";
  if (step_.out_of_order) {
    code += fmt::format(
        "for (; m != end; m += q.type->size) {{ u32 i = 0; while (i < {0} && v[i] == tw_get(m, "
        "q.type->fields[i])) i++; "
        "if (i < {0} && v[i] < tw_get(m, q.type->fields[i])) break; }} __builtin_memmove(m + q.type->size, "
        "m, end - m); ",
        arity());
  } else {
    code += "m = end; ";
  }
  for (std::size_t i = 0; i < arity(); ++i)
    code += fmt::format("tw_put(m, q.type->fields[{0}], v[{0}]); ", i);
  return code + "tw_set_length(s, q, n + 1); } ";
}

std::string CStep::receive() const {
  const CQueue queue(system_, step_.channel, step_.proctype, arity());
  std::string code = fmt::format(
      "int v[{}]; {{ {} {} u32 slot = 0; {} u8 *m = s + q.offset + q.type->header + slot * q.type->size; ",
      arity(), queue.look_up(), queue.assume_arity(), step_.out_of_order ? search("break;") : "");
  for (std::size_t i = 0; i < arity(); ++i)
    code += fmt::format("v[{0}] = tw_get(m, q.type->fields[{0}]); ", i);
  if (!step_.keeps_message)
    code +=
        "u32 n = tw_length(s, q) - 1; tw_remove(m, q.type->size, q.type->capacity == 1 ? 0 : (n - slot) * "
        "q.type->size); tw_set_length(s, q, n); ";
  return code + "} ";
}

std::string CStep::effect(bool merged, const std::string& spawn_function) const {
  std::string code;
  if (step_.spawn) {
    std::string arguments;
    for (const Expr& argument : step_.spawn->arguments) arguments += value(argument) + ", ";
    code += fmt::format("if ({}) {{ int v[] = {{{}0}}; s = {}(c, np++, {}, v); if (!s) goto fail; }} ",
                        value(step_.spawn->condition), arguments, spawn_function, step_.spawn->priority);
  }
  switch (step_.kind) {
    case Step::Kind::condition:
      break;
    case Step::Kind::assignment:
      for (const Store& store : step_.stores)
        code += c_store(system_, store, value(store.value), step_.proctype) + ' ';
      break;
    case Step::Kind::assertion:
      code += fmt::format("if (RARELY(!{})) {} ", value(step_.values[0]),
                          merged ? "goto fail;" : "OPEN->flags |= ASSERTION;");
      break;
    case Step::Kind::print:
      for (const Expr& printed : step_.values)
        if (can_fail(printed)) code += fmt::format("(void){}; ", value(printed));
      break;
    case Step::Kind::send:
      return send();
    case Step::Kind::receive:
      return receive();
    case Step::Kind::set_priority:
      code += fmt::format(
          "{{ u32 whose = {}, level = {}; if (whose >= np || level > 255) goto fail; s[c->frame[whose] + "
          "PRIORITY] = level; }} ",
          value(step_.values[0]), value(step_.values[1]));
      break;
    case Step::Kind::c_code:
      code += fmt::format("{{ int unused; if (!trawl_c_run({}, s, f, pid, &unused)) goto fail; }} ",
                          step_.c_snippet);
      break;
    case Step::Kind::removal:
      code += "np--; ";
      break;
  }
  return code;
}

std::string CStep::deliver() const {
  std::string code;
  for (std::size_t i = 0; i < step_.pattern.size(); ++i)
    if (step_.pattern[i].kind == ReceiveField::Kind::store)
      code += c_store(system_, {step_.pattern[i].expr}, fmt::format("v[{}]", i), step_.proctype) + ' ';
  return code;
}

std::string CStep::arrive() const {
  std::string code = marks_coverage(system_) ? fmt::format("c->coverage[{}] = 1; ", id_) : "";
  if (program_.has_last && step_.proctype != system_.claim && step_.then != Step::Then::d_step)
    code += fmt::format("s[{}] = (u8)pid; ", system_.layout.last);
  if (system_.passes_accept(step_)) code += fmt::format("s[{}] = 1; ", system_.layout.passed_accept);
  if (step_.target != none && !program_.points[step_.target].in_d_step())
    code += c_stand_at(system_, step_.target);
  return code + c_resets(program_, step_.resets);
}

}  // namespace trawl::promela
