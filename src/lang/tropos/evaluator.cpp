// Checks a scenario without the solver that found it, by giving each subformula a truth value at each moment.
// With past operators a formula's values repeat only after one more turn of the loop for each level of their
// nesting, so the loop is unrolled that often (Laroussinie, Markey and Schnoebelen 2002).

#include "lang/tropos/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace trawl::tropos {
namespace {

/// A truth value for each moment.
using Course = std::vector<char>;

/// A scenario's moments, with its loop unrolled until what past operators say repeats too.
class Timeline {
 public:
  Timeline(const Scenario& scenario, std::size_t past_depth)
      : scenario_(scenario),
        period_(scenario.states.size() - scenario.loop),
        size_(scenario.states.size() + (past_depth + 1) * period_) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool bit(std::size_t moment, Bit index) const {
    return scenario_
        .states[moment < scenario_.loop ? moment : scenario_.loop + (moment - scenario_.loop) % period_]
               [index];
  }
  [[nodiscard]] Course each(const std::function<bool(std::size_t)>& value) const {
    Course course(size_);
    for (std::size_t t = 0; t < size_; ++t) course[t] = value(t) ? 1 : 0;
    return course;
  }
  [[nodiscard]] Course negated(const Course& a) const {
    return each([&](std::size_t t) { return a[t] == 0; });
  }
  [[nodiscard]] Course both(const Course& a, const Course& b) const {
    return each([&](std::size_t t) { return a[t] != 0 && b[t] != 0; });
  }
  [[nodiscard]] Course implies(const Course& a, const Course& b) const {
    return negated(both(a, negated(b)));
  }
  [[nodiscard]] Course next(const Course& a) const {
    return each([&](std::size_t t) { return a[after(t)] != 0; });
  }
  [[nodiscard]] Course previous(const Course& a) const {
    return each([&](std::size_t t) { return t > 0 && a[t - 1] != 0; });
  }
  [[nodiscard]] Course rises(const Course& a) const { return both(a, negated(previous(a))); }
  [[nodiscard]] Course until(const Course& a, Course b) const {
    for (int round = 0; round < 2; ++round)
      for (std::size_t t = size_; t-- > 0;) b[t] = static_cast<char>(b[t] | (a[t] & b[after(t)]));
    return b;
  }
  [[nodiscard]] Course since(const Course& a, Course b) const {
    for (std::size_t t = 1; t < size_; ++t) b[t] = static_cast<char>(b[t] | (a[t] & b[t - 1]));
    return b;
  }
  [[nodiscard]] Course eventually(const Course& a) const { return until(Course(size_, 1), a); }
  [[nodiscard]] Course always(const Course& a) const { return negated(eventually(negated(a))); }
  [[nodiscard]] Course so_far(const Course& a) const { return negated(since(Course(size_, 1), negated(a))); }

 private:
  [[nodiscard]] std::size_t after(std::size_t t) const { return t + 1 < size_ ? t + 1 : size_ - period_; }

  const Scenario& scenario_;
  std::size_t period_, size_;
};

bool is_ever(const Course& course) { return std::ranges::count(course, 1) != 0; }
bool is_always(const Course& course) { return std::ranges::count(course, 0) == 0; }

std::size_t nesting_of(const Formula& formula) {
  std::size_t deepest = 0;
  for (const Formula& operand : formula.operands) deepest = std::max(deepest, nesting_of(operand));
  return deepest + (formula.op >= Formula::Op::previous && formula.op <= Formula::Op::since ? 1 : 0);
}

std::size_t past_depth(const Requirements& model) {
  std::size_t deepest = 0;
  for (const Global& global : model.globals) deepest = std::max(deepest, nesting_of(global.formula));
  for (const Class& type : model.classes)
    for (const Clause& clause : type.clauses) deepest = std::max(deepest, nesting_of(clause.formula));
  // JustCreated, a maintained condition and a process each look back once more.
  return deepest + 3;
}

class GroundEvaluator {
 public:
  GroundEvaluator(const Terms& terms, const Timeline& time)
      : terms_(terms), time_(time), known_(terms.size()) {}

  const Course& of(Node node) {
    if (known_[node].empty()) known_[node] = work_out(terms_[node]);
    return known_[node];
  }

 private:
  Course work_out(const Terms::Entry& entry) {
    using Op = Terms::Op;
    if (entry.op <= Op::clear)
      return time_.each([&](std::size_t t) {
        return entry.op <= Op::falsity ? entry.op == Op::truth
                                       : time_.bit(t, entry.a) == (entry.op == Op::set);
      });
    const bool is_dual = static_cast<unsigned>(entry.op) % 2 != 0;
    const auto flipped = [&](const Course& course) { return is_dual ? time_.negated(course) : course; };
    const Course a = flipped(of(entry.a)), b = flipped(of(entry.b));
    return flipped(entry.op <= Op::either    ? time_.both(a, b)
                   : entry.op <= Op::release ? time_.until(a, b)
                   : entry.op <= Op::trigger ? time_.since(a, b)
                   : entry.op == Op::next    ? time_.next(a)
                                             : time_.previous(a));
  }

  const Terms& terms_;
  const Timeline& time_;
  std::vector<Course> known_;
};

class TextEvaluator {
 public:
  TextEvaluator(const Problem& problem, const Timeline& time)
      : problem_(problem), world_(problem.world), model_(world_.model), time_(time) {}

  std::string objection(const Question& question) {
    for (ClassId id = 0; id < model_.classes.size(); ++id) {
      const std::string& name = model_.classes[id].name.text;
      for (Value slot = 0; slot < slots(id); ++slot)
        for (std::size_t t = 0; t < time_.size(); ++t)
          if (!keeps_implicit_rules(id, slot, t))
            return "an instance of " + name + " breaks an implicit rule";
      for (const Clause& clause : model_.classes[id].clauses) {
        const bool is_excused = clause.event == Clause::Event::creation && problem_.excuses.contains({id, 0});
        if (clause.role == Role::constraint && !problem_.is_implemented(id) &&
            ((clause.condition && !is_excused && !is_always(kept(id, clause, false))) ||
             (clause.trigger && !is_always(kept(id, clause, true)))))
          return fmt::format("it breaks the clause `{}` of {}", clause.text, name);
      }
    }
    for (const Global& global : model_.globals)
      if (global.role == Role::constraint && !is_always(on(global.formula, {})))
        return "it breaks the invariant " + global.text;
    const bool answers = question.formula != nullptr
                             ? (question.wants_scenario() ? is_ever(on(*question.formula, {}))
                                                          : !is_always(on(*question.formula, {})))
                         : question.clause != nullptr
                             ? !is_always(kept(question.subject, *question.clause, question.is_trigger))
                             : true;
    return answers ? "" : "it does not show what was asked";
  }

 private:
  struct Bound {
    ClassId type = 0;
    Value slot = 0;
    std::vector<Value> constants;  ///< of an instance that need not exist
  };

  Value slots(ClassId id) const { return static_cast<Value>(world_.instances[id].size()); }
  const Instance& instance(ClassId id, Value slot) const {
    return world_.instances[id][static_cast<std::size_t>(slot)];
  }
  bool is_set(Node bit, std::size_t t) const { return bit != Terms::no && time_.bit(t, world_.terms[bit].a); }
  bool exists(ClassId id, Value slot, std::size_t t) const {
    return slot >= 0 && is_set(instance(id, slot).exists, t);
  }
  bool is_fulfilled(ClassId id, Value slot, std::size_t t) const {
    return slot >= 0 && is_set(instance(id, slot).fulfilled, t);
  }
  Value attribute(ClassId id, Value slot, std::size_t index, std::size_t t) const {
    if (exists(id, slot, t))
      for (const auto& [value, bit] : instance(id, slot).attributes[index])
        if (is_set(bit, t)) return value;
    return through_none;
  }

  bool keeps_implicit_rules(ClassId id, Value slot, std::size_t t) const {
    const Class& type = model_.classes[id];
    const bool was = t > 0 && exists(id, slot, t - 1);
    if (!exists(id, slot, t)) return !was && !is_fulfilled(id, slot, t);
    if (was && is_fulfilled(id, slot, t - 1) && !is_fulfilled(id, slot, t)) return false;
    const bool is_obliged = problem_.is_implemented(id) && id != problem_.task;
    std::vector<bool> twins(static_cast<std::size_t>(slot), type.has_mode() && !is_obliged);
    for (std::size_t index = 0; index < type.attributes.size(); ++index) {
      const Attribute& declared = type.attributes[index];
      const Value value = attribute(id, slot, index, t);
      if (value == through_none || (declared.constant && was && attribute(id, slot, index, t - 1) != value) ||
          (declared.sort.kind == Sort::Kind::reference && value != none_value &&
           !exists(declared.sort.target, value, t)))
        return false;
      for (Value other = 0; declared.constant && other < slot; ++other)
        if (attribute(id, other, index, t) != value) twins[static_cast<std::size_t>(other)] = false;
    }
    if (std::ranges::count(twins, true) != 0) return false;
    if (!type.parent) return true;
    const Value parent = attribute(id, slot, super_attribute, t);
    const bool is_late = !was && t > 0 && model_.classes[*type.parent].mode == Class::Mode::achieve &&
                         is_fulfilled(*type.parent, parent, t - 1);
    return (is_obliged || !is_late) &&
           attribute(*type.parent, parent, actor_attribute, t) == attribute(id, slot, actor_attribute, t);
  }

  Value value(const Term& term, std::size_t t) const {
    if (term.root != Term::Root::variable) return term.root == Term::Root::none ? none_value : term.value;
    const Bound& root = bound_[static_cast<std::size_t>(term.value)];
    Value now = exists(root.type, root.slot, t) ? root.slot : through_none;
    ClassId type = root.type;
    for (const std::uint32_t& index : term.path) {
      now = &index == term.path.data() && !root.constants.empty() ? root.constants[index]
                                                                  : attribute(type, now, index, t);
      type = model_.classes[type].attributes[index].sort.target;
    }
    return now;
  }

  bool atom(const Formula& formula, std::size_t t) const {
    using Op = Formula::Op;
    const Term& term = formula.terms.front();
    const Value now = value(term, t);
    const ClassId type = term.sort.target;
    if (formula.op == Op::truth) return now == 1;
    if (formula.op == Op::changed) return t > 0 && compare(Op::unequal, now, value(term, t - 1));
    if (formula.op == Op::just_created) return exists(type, now, t) && (t == 0 || !exists(type, now, t - 1));
    if (formula.terms.size() == 2) return compare(formula.op, now, value(formula.terms[1], t));
    return is_fulfilled(type, now, t) &&
           (formula.op == Op::fulfilled || t == 0 || !is_fulfilled(type, now, t - 1));
  }

  Course of(const Formula& formula) {
    using Op = Formula::Op;
    if (formula.operands.empty()) return time_.each([&](std::size_t t) { return atom(formula, t); });
    const bool is_some = formula.op == Op::exists || formula.op == Op::disjunction;
    const auto flipped = [&](const Course& course) { return is_some ? time_.negated(course) : course; };
    Course all(time_.size(), 1);
    if (formula.op == Op::forall || formula.op == Op::exists) {
      for (Value slot = 0; slot < slots(formula.range); ++slot) {
        bound_.push_back({formula.range, slot});
        all =
            time_.both(all, time_.implies(existence(formula.range, slot), flipped(of(formula.operands[0]))));
        bound_.pop_back();
      }
      return flipped(all);
    }
    if (formula.op == Op::conjunction || formula.op == Op::disjunction) {
      for (const Formula& operand : formula.operands) all = time_.both(all, flipped(of(operand)));
      return flipped(all);
    }
    const Course a = of(formula.operands[0]), b = formula.operands.size() == 2 ? of(formula.operands[1]) : a;
    switch (formula.op) {
      case Op::negation:
        return time_.negated(a);
      case Op::implication:
        return time_.implies(a, b);
      case Op::equivalence:
        return time_.both(time_.implies(a, b), time_.implies(b, a));
      case Op::next:
        return time_.next(a);
      case Op::eventually:
        return time_.eventually(a);
      case Op::always:
        return time_.always(a);
      case Op::until:
        return time_.until(a, b);
      case Op::previous:
        return time_.previous(a);
      case Op::so_far:
        return time_.so_far(a);
      default:
        return time_.since(formula.op == Op::once ? all : a, b);
    }
  }

  Course on(const Formula& formula, Bound self) {
    bound_ = {std::move(self)};
    return of(formula);
  }
  Course existence(ClassId id, Value slot) const {
    return time_.each([&](std::size_t t) { return exists(id, slot, t); });
  }

  /// For all values of the constants from `index` on.
  Course triggered_creation(ClassId id, const Formula& formula, std::vector<Value> constants) {
    const std::vector<Attribute>& attributes = model_.classes[id].attributes;
    const std::size_t index = constants.size();
    Course all(time_.size(), 1);
    if (index == attributes.size()) {
      const Course borne = time_.each([&](std::size_t t) {
        for (Value slot = 0; slot < slots(id); ++slot) {
          bool same = exists(id, slot, t);
          for (std::size_t i = 0; i < index; ++i)
            same = same && (!attributes[i].constant || attribute(id, slot, i, t) == constants[i]);
          if (same) return true;
        }
        return false;
      });
      return time_.implies(on(formula, {id, 0, constants}), time_.eventually(borne));
    }
    constants.push_back(none_value);
    if (!attributes[index].constant) return triggered_creation(id, formula, constants);
    for (const auto& [candidate, bit] : instance(id, 0).attributes[index]) {
      constants.back() = candidate;
      const Course rest = triggered_creation(id, formula, constants);
      const bool names_one = attributes[index].sort.kind == Sort::Kind::reference && candidate >= 0;
      all = time_.both(
          all, names_one ? time_.implies(existence(attributes[index].sort.target, candidate), rest) : rest);
    }
    return all;
  }

  /// When one half of a clause is kept. A possibility is "kept" while it does not occur.
  Course kept(ClassId id, const Clause& clause, bool trigger) {
    if (trigger && clause.event == Clause::Event::creation) return triggered_creation(id, clause.formula, {});
    const Class::Mode mode = model_.classes[id].mode;
    Course all(time_.size(), 1);
    for (Value slot = 0; slot < slots(id); ++slot) {
      const Course there = existence(id, slot),
                   done = time_.each([&](std::size_t t) { return is_fulfilled(id, slot, t); });
      Course wanted = on(clause.formula, {id, slot});
      Course occasion = clause.event == Clause::Event::invariant
                            ? there
                            : time_.rises(clause.event == Clause::Event::creation ? there : done);
      if (clause.role == Role::possibility) {
        wanted = time_.negated(wanted);
      } else if (clause.event == Clause::Event::fulfillment && mode != Class::Mode::achieve) {
        if (mode == Class::Mode::avoid) wanted = time_.negated(wanted);
        wanted = mode == Class::Mode::achieve_and_maintain
                     ? time_.always(wanted)
                     : time_.both(time_.always(wanted), time_.so_far(time_.implies(there, wanted)));
        occasion = done;
      }
      all = time_.both(all, trigger ? time_.implies(time_.both(there, wanted), time_.eventually(done))
                                    : time_.implies(occasion, wanted));
    }
    return all;
  }

  const Problem& problem_;
  const World& world_;
  const Requirements& model_;
  const Timeline& time_;
  std::vector<Bound> bound_;
};

}  // namespace

bool reaches(const Problem& problem, Node goal, const Scenario& scenario) {
  const Timeline time(scenario, past_depth(problem.world.model));
  GroundEvaluator ground(problem.world.terms, time);
  const auto holds = [&ground](Node node) { return is_always(ground.of(node)); };
  return is_ever(ground.of(goal)) && std::ranges::all_of(problem.constraints, holds) &&
         std::ranges::all_of(problem.fairness, holds);
}

std::string objection_to(const Problem& problem, const Question& question, const Scenario& scenario) {
  if (!reaches(problem, question.goal, scenario)) return "it breaks a constraint, or does not reach its goal";
  if (problem.is_relaxed) return "";
  const Timeline time(scenario, past_depth(problem.world.model));
  return TextEvaluator(problem, time).objection(question);
}

}  // namespace trawl::tropos
