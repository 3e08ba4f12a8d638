#include "lang/promela/native/c_functions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/native/c_expressions.hpp"
#include "lang/promela/native/c_steps.hpp"
#include "lang/promela/run/effects.hpp"

namespace trawl::promela {
namespace {

using Role = CFunctions::Role;

constexpr std::string_view close_with_error = " return; fail: tw_fail(c, ERROR);";

std::string signature(Role role, const std::string& name) {
  switch (role) {
    case Role::expand:
    case Role::trial:
      return fmt::format("static int {}(READING)", name);
    case Role::test:
    case Role::offer:
      return fmt::format("static inline int {}(READING)", name);
    case Role::answer:
    case Role::listen:
      return fmt::format("static int {}(READING, const tw_Offer *o)", name);
    case Role::d_step:
      return fmt::format("static void {}(WRITING, u32 entry)", name);
    case Role::deliver:
      return fmt::format("static void {}(WRITING, const tw_Offer *o)", name);
    case Role::spawn:
      return fmt::format("static u8 *{}(tw_Context *c, u32 pid, int priority, const int *v)", name);
    default:
      return fmt::format("static void {}(WRITING)", name);
  }
}

/// Writes the options of a point in turn, each under the condition that none that outranks it was executable.
class Ranking {
 public:
  explicit Ranking(const Point& point) : options_(point.options) {
    for (std::uint32_t i = 0; i < options_.size(); ++i)
      is_flat_ = is_flat_ && options_[i].outranked_by == 0 && options_[i].group_start == i;
  }

  [[nodiscard]] std::string declare() const { return is_flat_ ? "" : "u32 first = ~0u, after_last = 0; "; }

  [[nodiscard]] std::string open(std::uint32_t i) const {
    std::string condition = "1";
    if (options_[i].outranked_by > 0) condition += fmt::format(" && first >= {}", options_[i].outranked_by);
    if (options_[i].group_start < i)
      condition += fmt::format(" && after_last <= {}", options_[i].group_start);
    return condition;
  }

  [[nodiscard]] std::string was_executable(std::uint32_t i) const {
    return is_flat_ ? "" : fmt::format("if (first > {0}) first = {0}; after_last = {1}; ", i, i + 1);
  }

  /// At most one option is open in any state.
  [[nodiscard]] bool is_exclusive() const {
    for (std::uint32_t i = 0; i < options_.size(); ++i)
      if (options_[i].outranked_by < options_[i].group_start) return false;
    return true;
  }

 private:
  const std::vector<Option>& options_;
  bool is_flat_ = true;
};

bool may_offer(const Program& program, const Step& step) {
  return step.kind == Step::Kind::send && program.may_shake_hands(step) && !step.in_d_step;
}

bool only_shakes_hands(const Program& program, const Step& step) {
  return program.may_shake_hands(step) && program.known_type(step.channel, step.proctype) != nullptr;
}

}  // namespace

CFunctions::CFunctions(const System& system)
    : system_(system), program_(system.program), opens_d_step_(program_.points.size()) {
  points_are_private_ = !program_.has_priorities && !program_.has_last && !system.has_timeout &&
                        !program_.has_c() && !system.has_inner_accept;
  const auto note = [&](const Expr& whole, Use) {
    if (any_node(whole, [](const Expr& node) { return node.op >= Op::enabled; })) points_are_private_ = false;
  };
  for (const Step& step : program_.steps)
    if (step.proctype != system.claim) for_each_expr(step, note);
  for (const Proctype& proctype : program_.proctypes) note(proctype.provided, Use::read);

  for (Id id = 0; id < program_.points.size(); ++id) {
    const Point& point = program_.points[id];
    offers_.push_back(std::ranges::any_of(point.options, [&](const Option& option) {
      return may_offer(program_, program_.steps[option.step]);
    }));
    if (point.in_d_step()) d_step_points_[point.d_step].push_back(id);
    for (const Option& option : point.options)
      if (const Step& step = program_.steps[option.step];
          step.then == Step::Then::d_step && !point.in_d_step())
        opens_d_step_[step.target] = true;
  }
}

std::string CFunctions::name(Role role, Id id) {
  std::string made = fmt::format("tw_{}{}", static_cast<char>(role), id);
  if (named_.emplace(role, id).second) {
    unwritten_.emplace_back(role, id);
    declarations_ += signature(role, made) + ";\n";
  }
  return made;
}

std::string CFunctions::definitions() {
  std::string code;
  while (!unwritten_.empty()) {
    const auto [role, id] = unwritten_.back();
    unwritten_.pop_back();
    code += fmt::format("{} {{ {} }}\n", signature(role, name(role, id)), body(role, id));
  }
  return code;
}

std::string CFunctions::body(Role role, Id id) {
  switch (role) {
    case Role::expand:
      return expand(id);
    case Role::trial:
      return fmt::format("return tw_trial(HERE, {});", name(Role::expand, id));
    case Role::answer:
      return answer(id);
    case Role::go_on:
      return go_on(id);
    case Role::settle:
      return settle(id);
    case Role::d_step:
      return d_step(id);
    case Role::spawn:
      return spawn(id);
    default:
      break;
  }
  const Step& step = program_.steps[id];
  const CStep written(system_, id);
  switch (role) {
    case Role::test:
      return written.test();
    case Role::listen:
      return written.test_offer();
    case Role::offer:
      return written.make_offer(name(Role::sent, id), program_.points[step.target].transient
                                                          ? name(Role::settle, step.target)
                                                          : "0") +
             "return tw_offer(c, s, np, &o); fail: return tw_refuse(c, s, np);";
    case Role::sent:
      return written.arrive();
    case Role::deliver:
      return "const int *v = o->v; " + written.deliver() + written.arrive() +
             "tw_settle_sender(c, s, np, o); " + continuation(step) + std::string(close_with_error);
    default:
      return execution(id, false) + continuation(step) + std::string(close_with_error);
  }
}

std::string CFunctions::execution(Id id, bool merged) {
  const Step& step = program_.steps[id];
  const CStep written(system_, id);
  return fmt::format("{{ {}{}}} {}",
                     written.effect(merged, step.spawn ? name(Role::spawn, step.spawn->proctype) : ""),
                     written.deliver(), written.arrive());
}

std::string CFunctions::continuation(const Step& step) {
  switch (step.then) {
    case Step::Then::atomic:
      return name(Role::go_on, step.target) + "(HERE);";
    case Step::Then::d_step:
      return fmt::format("{}(HERE, {});", name(Role::d_step, program_.points[step.target].d_step),
                         step.target);
    default:
      const bool merges = step.target != none && program_.points[step.target].transient;
      return (merges ? name(Role::settle, step.target) + "(HERE); " : "") + "tw_commit(c, s, np);";
  }
}

std::string CFunctions::test(Id id) {
  const Step& step = program_.steps[id];
  if (CStep(system_, id).needs_test_function()) return name(Role::test, id) + "(HERE)";
  return fmt::format("({} != 0)", c_value(system_, step.guard, step.proctype));
}

std::string CFunctions::gate(const Point& point) const {
  const Proctype& owner = program_.proctypes[point.proctype];
  std::string code;
  if (!owner.provided.is_true())
    code += fmt::format("if (!{}) return 0; if (0) {{ fail: return tw_refuse(c, s, np); }} ",
                        c_value(system_, owner.provided, point.proctype));
  if (program_.has_priorities && owner.kind == Proctype::Kind::process)
    code += "if (tw_outranked(HERE)) return 0; ";
  return code;
}

std::string CFunctions::take_copy(Id id) {
  const Step& step = program_.steps[id];
  // `atomic { guard; c!x }` is common. The guard changes nothing, so the handshakes can start from the same
  // bytes.
  const bool guards_offer = points_are_private_ && step.kind == Step::Kind::condition &&
                            step.then == Step::Then::atomic && !step.spawn && step.resets.empty() &&
                            !program_.points[step.target].may_loop && offers_[step.target];
  if (!guards_offer) return name(Role::take, id) + "(c, tw_begin(c, s, np), np, f, pid);";
  return fmt::format(
      "{{ {} if (!{}(HERE)) {{ u8 *t = tw_begin(c, s, np), *s = t; {} tw_commit(c, s, np); }} }}",
      marks_coverage(system_) ? fmt::format("c->coverage[{}] = 1;", id) : "", name(Role::expand, step.target),
      c_stand_at(system_, step.target));
}

std::string CFunctions::expand(Id id) {
  const Point& point = program_.points[id];
  const Ranking ranking(point);
  std::string code = gate(point) + "int moved = 0, g; " + ranking.declare();
  // An edge that keeps control clears `timeout` for its later steps.
  const std::string restore = system_.has_timeout ? "c->timeout = timeout; " : "";
  if (system_.has_timeout) code += "u32 timeout = c->timeout; ";
  for (std::uint32_t i = 0; i < point.options.size(); ++i) {
    const Id step_id = point.options[i].step;
    const Step& step = program_.steps[step_id];
    const bool only_shakes = only_shakes_hands(program_, step);
    if (step.kind == Step::Kind::receive && only_shakes && !step.keeps_message) continue;
    std::string action = only_shakes ? "{}" : take_copy(step_id);
    if (may_offer(program_, step))
      action = fmt::format("if (g == {}) g = {}(HERE); else {}", verdict_in_c::offer,
                           name(Role::offer, step_id), action);
    if (CStep(system_, step_id).needs_test_function())
      action = fmt::format("if (RARELY(g == {})) tw_refuse(c, s, np); else {}", verdict_in_c::error, action);
    code += fmt::format("\n  if ({} && (g = {})) {{ {} {}if (g) {{ moved = 1; {}}} }}", ranking.open(i),
                        test(step_id), action, restore, ranking.was_executable(i));
  }
  return code + " return moved;";
}

std::string CFunctions::answer(Id id) {
  const Point& point = program_.points[id];
  const Ranking ranking(point);
  std::string code = "int moved = 0, g; " + ranking.declare();
  if (system_.has_timeout) code += "u32 timeout = c->timeout; ";
  for (std::uint32_t i = 0; i < point.options.size(); ++i) {
    const Id step_id = point.options[i].step;
    const Step& step = program_.steps[step_id];
    if (step.kind != Step::Kind::receive || !program_.may_shake_hands(step) || step.keeps_message) continue;
    code += fmt::format(
        "\n  if ({} && (g = {}(HERE, o))) {{ if (RARELY(g == {})) tw_refuse_offer(HERE); else {}(c, "
        "tw_accept(HERE, o), np, f, pid, o); {}moved = 1; {}}}",
        ranking.open(i), name(Role::listen, step_id), verdict_in_c::error, name(Role::deliver, step_id),
        system_.has_timeout ? "c->timeout = timeout; " : "", ranking.was_executable(i));
  }
  return code + " return moved;";
}

std::string CFunctions::count_options(const Point& point) {
  const Ranking ranking(point);
  std::string code = "u32 open = 0, pick = 0; int g; " + ranking.declare();
  for (std::uint32_t i = 0; i < point.options.size(); ++i)
    code += fmt::format("\n  if ({} && (g = {})) {{ open += g; pick = {}; {}}}", ranking.open(i),
                        test(point.options[i].step), i, ranking.was_executable(i));
  return code;
}

std::string CFunctions::go_on(Id id) {
  const Point& point = program_.points[id];
  std::string code = fmt::format("{}{}", point.may_loop ? "if (OUT_OF_FUEL) return; " : "",
                                 system_.has_timeout ? "c->timeout = 0; " : "");
  const auto branch = [&] { return fmt::format("tw_branch(HERE, {});", name(Role::expand, id)); };
  if (!gate(point).empty()) return code + branch();

  const bool is_simple = Ranking(point).is_exclusive() && !offers_[id];
  code += count_options(point) +
          fmt::format(
              "\n  if (open == 0) {{ tw_commit(c, s, np); return; }} if (RARELY(open > 1)) {{ {} return; }}",
              is_simple ? "tw_fail(c, ERROR);" : branch());
  for (std::uint32_t i = 0; i < point.options.size(); ++i)
    if (const Id step = point.options[i].step; !only_shakes_hands(program_, program_.steps[step]))
      code += fmt::format(" if (pick == {}) {{ {}(HERE); return; }}", i, name(Role::take, step));
  return code;
}

std::string CFunctions::settle(Id id) {
  const Point& point = program_.points[id];
  std::string code = count_options(point) + "\n  if (open != 1) return;";
  for (std::uint32_t i = 0; i < point.options.size(); ++i) {
    const Id step = point.options[i].step;
    const Id target = program_.steps[step].target;
    code += fmt::format(" if (pick == {}) {{ {}{} return; }}", i, execution(step, true),
                        program_.points[target].transient ? name(Role::settle, target) + "(HERE);" : "");
  }
  return code + " fail:;";
}

std::string CFunctions::d_step(Id first_point) {
  const std::vector<Id>& points = d_step_points_[first_point];
  const auto local = [&](Id point) {
    return static_cast<Id>(std::ranges::lower_bound(points, point) - points.begin());
  };
  Graph inside(points.size());
  std::string code = "u64 rounds = 0; int g; switch (entry) {";
  for (const Id id : points) {
    if (opens_d_step_[id]) code += fmt::format(" case {0}: goto p{0};", id);
    for (const Option& option : program_.points[id].options)
      if (const Step& step = program_.steps[option.step]; step.then == Step::Then::d_step)
        inside[local(id)].push_back(local(step.target));
  }
  code += " }";

  const std::vector<bool> loop_heads = cycle_breakers(inside);
  for (const Id id : points) {
    code += fmt::format("\n p{}: ", id);
    if (loop_heads[local(id)])
      code += fmt::format(
          "if (RARELY(++rounds > {0}) && (g = c->sample_d_step(c, s, c->frame[np], {1}, rounds - {0}))) "
          "{{ tw_fail(c, g); return; }} ",
          RepeatDetector::unwatched_rounds, id);
    for (const Option& option : program_.points[id].options) {
      const Step& step = program_.steps[option.step];
      code += fmt::format("if ((g = {})) {{ if (RARELY(g != 1)) goto fail; {}{} }} ", test(option.step),
                          execution(option.step, false),
                          step.then == Step::Then::d_step ? fmt::format("goto p{};", step.target)
                                                          : continuation(step) + " return;");
    }
    code += "goto fail;";
  }
  return code + std::string(close_with_error);
}

std::string CFunctions::spawn(Id id) const {
  const Proctype& proctype = program_.proctypes[id];
  std::string code = fmt::format(
      "u32 np = pid + 1, f = c->frame[pid]; u8 *s = tw_push_frame(c, pid, {} + C_DATA_SIZE({}), {}); if (!s) "
      "return 0; {}c->heard |= POINT(pid).hears; ",
      proctype.c_data_offset, id, proctype.channels.size(), c_stand_at(system_, proctype.start));
  if (program_.has_priorities) code += "s[f + PRIORITY] = (u8)priority; ";
  if (program_.has_c())
    code += fmt::format("trawl_c_initialise({}, s + f + {}); ", id, proctype.c_data_offset);
  for (std::size_t i = 0; i < proctype.parameters.size(); ++i)
    code += c_store(system_, {proctype.parameters[i]}, fmt::format("v[{}]", i), id) + ' ';
  for (const Store& store : proctype.initialisers)
    code += c_store(system_, store, c_value(system_, store.value, id), id) + ' ';
  return code + c_resets(program_, proctype.resets) + "return s; fail: return 0;";
}

}  // namespace trawl::promela
