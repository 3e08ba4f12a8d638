#include "lang/tropos/ground/world.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace trawl::tropos {

Node case_of(const Cases& cases, Value value) {
  const auto found = std::ranges::find(cases, value, &Cases::value_type::first);
  return found == cases.end() ? Terms::no : found->second;
}

std::vector<Node> conditions_of(const Cases& cases) {
  std::vector<Node> conditions;
  for (const auto& one : cases) conditions.push_back(one.second);
  return conditions;
}

bool compare(Formula::Op op, Value left, Value right) {
  using Op = Formula::Op;
  if (left == through_none || right == through_none) return false;
  if (op == Op::equal || op == Op::unequal) return (left == right) == (op == Op::equal);
  if (left == none_value || right == none_value) return false;
  return left == right ? op == Op::at_most || op == Op::at_least
                       : (left < right) == (op == Op::less || op == Op::at_most);
}

/// A negated atom becomes the cases in which it is false, and not a negation of bits. Those can only rise, so
/// that reasoning about limits knows that such a test lasts.
class World::Grounder {
 public:
  Grounder(World& world, std::vector<Referent> variables)
      : world_(world), terms_(world.terms), variables_(std::move(variables)) {
    variables_.resize(std::max<std::size_t>(variables_.size(), 1));
  }

  Node ground(const Formula& formula, bool positive) {
    using Op = Formula::Op;
    if (++work_ > most_work)
      throw InputError("within these bounds, a formula has too many instances", "lower the bounds");
    const auto part = [&](std::size_t i, bool same = true) {
      return ground(formula.operands[i], positive == same);
    };
    const auto join = [&](bool conjunction, std::vector<Node> parts) {
      return conjunction == positive ? terms_.all(std::move(parts)) : terms_.any(std::move(parts));
    };
    std::vector<Node> parts;
    switch (formula.op) {
      case Op::negation:
        return part(0, false);
      case Op::conjunction:
      case Op::disjunction:
        for (std::size_t i = 0; i < formula.operands.size(); ++i) parts.push_back(part(i));
        return join(formula.op == Op::conjunction, std::move(parts));
      case Op::implication:
        return join(false, {part(0, false), part(1)});
      case Op::equivalence: {
        const Node left = ground(formula.operands[0], true), right = part(1);
        return terms_.all({terms_.implies(left, right), terms_.implies(right, left)});
      }
      case Op::forall:
      case Op::exists:
        for (Value slot = 0; const Instance& instance : world_.instances[formula.range]) {
          variables_.push_back({formula.range, slot++});
          const bool some = (formula.op == Op::exists) == positive;
          parts.push_back(some ? terms_.all({instance.exists, part(0)})
                               : terms_.implies(instance.exists, part(0)));
          variables_.pop_back();
        }
        return join(formula.op == Op::forall, std::move(parts));
      default:
        return formula.operands.empty() ? atom(formula, positive) : temporal(formula, positive);
    }
  }

 private:
  static constexpr std::size_t most_work = 20'000'000;

  Node temporal(const Formula& formula, bool positive) {
    using Op = Formula::Op;
    const bool is_past = formula.op >= Op::previous;
    const std::size_t outer = std::exchange(maybe_missing_, is_past ? variables_.size() : maybe_missing_);
    const Node last = ground(formula.operands.back(), positive);
    const bool is_universal = (formula.op == Op::always || formula.op == Op::so_far) == positive;
    const Node first = formula.operands.size() == 2 ? ground(formula.operands[0], positive)
                       : is_universal               ? Terms::no
                                                    : Terms::yes;
    maybe_missing_ = outer;
    if (formula.op == Op::next) return terms_.make(Terms::Op::next, last);
    if (formula.op == Op::previous)
      return terms_.make(positive ? Terms::Op::previous : Terms::Op::weak_previous, last);
    return terms_.make(is_past        ? (is_universal ? Terms::Op::trigger : Terms::Op::since)
                       : is_universal ? Terms::Op::release
                                      : Terms::Op::until,
                       first, last);
  }

  Cases cases(const Term& term, bool maybe_missing = false) {
    if (term.root != Term::Root::variable)
      return {{term.root == Term::Root::none ? none_value : term.value, Terms::yes}};
    const Referent& root = variables_[static_cast<std::size_t>(term.value)];
    const bool is_imagined = !root.attributes.empty() && !term.path.empty();
    Cases now = is_imagined ? root.attributes[term.path.front()] : Cases{{root.slot, Terms::yes}};
    if (!is_imagined && (maybe_missing || static_cast<std::size_t>(term.value) < maybe_missing_)) {
      const Node exists = world_.instances[root.type][static_cast<std::size_t>(root.slot)].exists;
      now = {{root.slot, exists}, {through_none, terms_.negation(exists)}};
    }
    ClassId type = root.type;
    for (std::size_t step = 0; step < term.path.size();
         type = world_.model.classes[type].attributes[term.path[step++]].sort.target) {
      if (step == 0 && is_imagined) continue;
      std::map<Value, std::vector<Node>> next;
      for (const auto& [slot, condition] : now) {
        if (slot < 0) next[through_none].push_back(condition);
        if (slot < 0) continue;
        const Instance& instance = world_.instances[type][static_cast<std::size_t>(slot)];
        for (const auto& [value, bit] : instance.attributes[term.path[step]])
          next[value].push_back(terms_.all({condition, bit}));
        // In the past, an imagined attribute may name what did not exist yet.
        if (is_imagined && (maybe_missing || maybe_missing_ > 0))
          next[through_none].push_back(terms_.all({condition, terms_.negation(instance.exists)}));
      }
      now.clear();
      for (auto& [value, ways] : next) now.emplace_back(value, terms_.any(std::move(ways)));
    }
    return now;
  }

  Node changed(const Term& term) {
    const Cases now = cases(term), then = cases(term, true);
    std::vector<Node> ways;
    for (const auto& [value, condition] : now)
      for (const auto& [old, held] : then)
        if (compare(Formula::Op::unequal, value, old))
          ways.push_back(terms_.all({condition, terms_.before(held)}));
    return terms_.any(std::move(ways));
  }

  Node atom(const Formula& formula, bool positive) {
    using Op = Formula::Op;
    const Term& term = formula.terms.front();
    if (formula.op == Op::changed) return positive ? changed(term) : terms_.negation(changed(term));
    const Cases others = formula.terms.size() == 2 ? cases(formula.terms[1]) : Cases();
    std::vector<Node> ways;
    for (const auto& [value, condition] : cases(term)) {
      Node holds = formula.op == Op::truth && value == 1 ? Terms::yes : Terms::no;
      if (formula.op >= Op::fulfilled && value >= 0) {
        const Instance& instance = world_.instances[term.sort.target][static_cast<std::size_t>(value)];
        holds = formula.op == Op::just_created ? instance.exists : instance.fulfilled;
        if (formula.op != Op::fulfilled) holds = terms_.rises(holds);
      }
      std::vector<Node> partners;
      for (const auto& [other, its_condition] : others)
        if (compare(formula.op, value, other) == positive) partners.push_back(its_condition);
      work_ += others.size();
      ways.push_back(terms_.all(
          {condition, !others.empty() ? (partners.size() == others.size() ? Terms::yes : terms_.any(partners))
                      : positive      ? holds
                                      : terms_.negation(holds)}));
    }
    return terms_.any(std::move(ways));
  }

  World& world_;
  Terms& terms_;
  std::vector<Referent> variables_;
  /// So many of the variables were bound outside a past operator, and may not have existed.
  std::size_t maybe_missing_ = 0;
  std::size_t work_ = 0;
};

World::World(const Requirements& requirements, const std::vector<std::uint32_t>& bounds,
             const std::vector<std::pair<ClassId, std::uint32_t>>& driven)
    : model(requirements) {
  for (const std::uint32_t bound : bounds) instances.emplace_back(bound);
  for (ClassId id = 0; id < instances.size(); ++id) {
    const Class& type = model.classes[id];
    for (Instance& instance : instances[id]) {
      instance.exists = terms.add_bit(BitKind::event);
      if (type.has_mode()) instance.fulfilled = terms.add_bit(BitKind::event);
      for (std::uint32_t index = 0; index < type.attributes.size(); ++index) {
        const Attribute& attribute = type.attributes[index];
        const bool is_driven = std::ranges::count(driven, std::pair(id, index)) != 0;
        instance.attributes.push_back(add_cell(attribute.sort, attribute.optional,
                                               attribute.constant ? BitKind::settled
                                               : is_driven        ? BitKind::driven
                                                                  : BitKind::changing));
      }
    }
  }
}

Cases World::add_cell(const Sort& sort, bool optional, BitKind kind) {
  const bool is_reference = sort.kind == Sort::Kind::reference;
  Cases cell;
  if (optional) cell.emplace_back(none_value, terms.add_bit(kind));
  for (Value value = is_reference ? 0 : sort.low;
       is_reference ? value < std::ssize(instances[sort.target]) : value <= sort.high; ++value)
    cell.emplace_back(value, terms.add_bit(kind));
  return cell;
}

Node World::well_formed(const Cases& cell, Node owner) {
  const Node some = terms.any(conditions_of(cell));
  return terms.all(
      {terms.implies(owner, some), terms.implies(some, owner), terms.at_most_one(conditions_of(cell))});
}

Node World::ground(const Formula& formula, std::vector<Referent> variables, bool positive) {
  return Grounder(*this, std::move(variables)).ground(formula, positive);
}

std::vector<std::pair<Referent, Node>> World::candidates(ClassId type,
                                                         const std::vector<std::uint32_t>& attributes) {
  constexpr std::size_t most_candidates = 100'000;
  const Class& owner = model.classes[type];
  std::vector<std::pair<Referent, Node>> all{
      {{type, 0, std::vector<Cases>(owner.attributes.size())}, Terms::yes}};
  for (const std::uint32_t index : attributes) {
    const Sort& sort = owner.attributes[index].sort;
    for (const auto& [partial, condition] : std::exchange(all, {}))
      for (const auto& [value, bit] : instances[type].front().attributes[index]) {
        const bool names_one = sort.kind == Sort::Kind::reference && value >= 0;
        all.emplace_back(
               partial,
               names_one
                   ? terms.all({condition, instances[sort.target][static_cast<std::size_t>(value)].exists})
                   : condition)
            .first.attributes[index] = {{value, Terms::yes}};
        if (all.size() > most_candidates)
          throw InputError(fmt::format("the attributes of {} have more than {} combinations", owner.name.text,
                                       most_candidates));
      }
  }
  return all;
}

std::string World::instance_name(ClassId type, std::size_t slot) const {
  return fmt::format("{}_{}", model.classes[type].name.text, slot + 1);
}

std::string World::value_text(const Sort& sort, Value value) const {
  if (value == none_value) return "none";
  if (sort.kind == Sort::Kind::reference) return instance_name(sort.target, static_cast<std::size_t>(value));
  return sort.kind == Sort::Kind::enumeration ? sort.names[static_cast<std::size_t>(value)]
                                              : std::to_string(value);
}

}  // namespace trawl::tropos
