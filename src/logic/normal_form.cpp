#include "logic/normal_form.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "logic/limits.hpp"

namespace trawl::logic {
namespace {

using Kind = NormalForm::Kind;

/// Comparing all pairs of a longer list of operands would cost more than it can save.
constexpr std::size_t most_compared_operands = 32;
constexpr std::size_t work_per_implication = 100;

/// Whether `<>` (for until) or `[]` (for release) in front of the formula changes nothing.
bool absorbs(const NormalForm::Node& node, Kind kind) {
  return kind == Kind::until ? node.eventual : node.universal;
}

}  // namespace

NormalForm::NormalForm(Conditions& conditions, const std::vector<std::uint32_t>& atoms)
    : conditions_(conditions) {
  for (std::uint32_t variable = 0; variable < atoms.size(); ++variable)
    variable_of_[atoms[variable]] = variable;
  condition(no_letter);
  condition(every_letter);
}

// Both polarities at once, so that nested equivalences stay linear.
NormalForm::Polarities NormalForm::convert(const Formula& formula, std::size_t depth) {
  if (depth > limit::nesting) {
    throw InputError(fmt::format("this formula is nested more than {} deep", limit::nesting));
  }
  std::vector<Id> yes;
  std::vector<Id> no;
  for (const Formula& operand : formula.operands) {
    const auto [positive, negative] = convert(operand, depth + 1);
    yes.push_back(positive);
    no.push_back(negative);
  }
  const auto both = [&](Id a, Id b) { return junction(Kind::all, {a, b}); };
  const auto either = [&](Id a, Id b) { return junction(Kind::any, {a, b}); };
  switch (formula.op) {
    case Op::truth:
      return {truth, falsity};
    case Op::falsity:
      return {falsity, truth};
    case Op::atom: {
      const Condition letters = conditions_.variable(variable_of_.at(formula.atom));
      return {condition(letters), condition(conditions_.negation(letters))};
    }
    case Op::negation:
      return {no[0], yes[0]};
    case Op::conjunction:
      return {junction(Kind::all, yes), junction(Kind::any, no)};
    case Op::disjunction:
      return {junction(Kind::any, yes), junction(Kind::all, no)};
    case Op::implication:
      return {either(no[0], yes[1]), both(yes[0], no[1])};
    case Op::equivalence: {
      // Braces fix the order of evaluation, and with it the numbering, for every compiler.
      const std::vector<Id> same{both(yes[0], yes[1]), both(no[0], no[1])};
      const std::vector<Id> different{both(yes[0], no[1]), both(no[0], yes[1])};
      return {junction(Kind::any, same), junction(Kind::any, different)};
    }
    case Op::next:
      return {next(yes[0]), next(no[0])};
    case Op::eventually:
      return {unary(Kind::until, yes[0]), unary(Kind::release, no[0])};
    case Op::always:
      return {unary(Kind::release, yes[0]), unary(Kind::until, no[0])};
    case Op::until:
      return {binary(Kind::until, yes[0], yes[1]), binary(Kind::release, no[0], no[1])};
    case Op::weak_until:
      return {binary(Kind::release, yes[1], either(yes[0], yes[1])),
              binary(Kind::until, no[1], both(no[0], no[1]))};
    case Op::release:
      return {binary(Kind::release, yes[0], yes[1]), binary(Kind::until, no[0], no[1])};
  }
  return {truth, falsity};
}

NormalForm::Id NormalForm::intern(Kind kind, std::vector<Id> operands, Condition letters) {
  conditions_.spend(operands.size());
  const auto [entry, is_new] = known_.try_emplace({kind, letters, operands}, static_cast<Id>(nodes_.size()));
  if (!is_new) return entry->second;
  Node node{kind, letters, std::move(operands)};
  node.eventual = std::ranges::all_of(node.operands, [&](Id id) { return nodes_[id].eventual; });
  node.universal = std::ranges::all_of(node.operands, [&](Id id) { return nodes_[id].universal; });
  if (kind == Kind::condition) node.eventual = node.universal = letters <= every_letter;
  if (kind == Kind::until) node.eventual = node.operands[0] == truth;
  if (kind == Kind::release) node.universal = node.operands[0] == falsity;
  nodes_.push_back(std::move(node));
  return entry->second;
}

NormalForm::Id NormalForm::junction(Kind kind, const std::vector<Id>& operands) {
  const bool all = kind == Kind::all;
  const Id neutral = all ? truth : falsity;
  std::vector<Id> flat;
  for (const Id id : operands) {
    const std::vector<Id> parts = nodes_[id].kind == kind ? nodes_[id].operands : std::vector<Id>{id};
    flat.insert(flat.end(), parts.begin(), parts.end());
  }
  Condition letters = nodes_[neutral].condition;
  std::vector<Id> kept;
  for (const Id id : flat) {
    if (nodes_[id].kind != Kind::condition) {
      kept.push_back(id);
    } else {
      letters = all ? conditions_.both(nodes_[id].condition, letters)
                    : conditions_.either(nodes_[id].condition, letters);
    }
  }
  const Id now = condition(letters);
  if (now != neutral && now <= truth) return now;
  gather_modalities(kind, kept);
  if (now != neutral) kept.push_back(now);
  std::ranges::sort(kept);
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
  drop_implied(kind, kept);
  if (kept.empty()) return neutral;
  return kept.size() == 1 ? kept[0] : intern(kind, std::move(kept));
}

// One guess of the moment from which several things hold is cheaper than a guess for each.
void NormalForm::gather_modalities(Kind kind, std::vector<Id>& operands) {
  const auto gather = [&](const auto& fits, const auto& inside, const auto& wrap) {
    if (std::ranges::count_if(operands, fits) < 2) return;
    std::vector<Id> insides;
    for (const Id id : operands) {
      if (fits(id)) insides.push_back(inside(id));
    }
    std::erase_if(operands, fits);
    operands.push_back(wrap(junction(kind, insides)));
  };
  const auto last_operand = [&](Id id) { return nodes_[id].operands.back(); };
  const auto eventually = [&](Id id) { return unary(Kind::until, id); };
  const auto is_eventually = [&](Id id) { return is_unary(Kind::until, id); };
  if (kind == Kind::all) {
    gather([&](Id id) { return is_eventually(id) && nodes_[last_operand(id)].universal; }, last_operand,
           eventually);
    return;
  }
  gather([&](Id id) { return nodes_[id].kind == Kind::next; }, last_operand, [&](Id id) { return next(id); });
  gather([&](Id id) { return is_unary(Kind::release, id) && nodes_[last_operand(id)].eventual; },
         last_operand, [&](Id id) { return unary(Kind::release, id); });
  if (std::ranges::none_of(operands, is_eventually)) return;
  gather([&](Id id) { return nodes_[id].eventual; },
         [&](Id id) { return is_eventually(id) ? last_operand(id) : id; }, eventually);
}

void NormalForm::drop_implied(Kind kind, std::vector<Id>& operands) {
  if (operands.size() > most_compared_operands) return;
  for (std::size_t i = operands.size(); i-- > 0;) {
    const Id id = operands[i];
    const bool needless = std::ranges::any_of(operands, [&](Id other) {
      return other != id && (kind == Kind::all ? implies(other, id) : implies(id, other));
    });
    if (needless) operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

NormalForm::Id NormalForm::next(Id operand) {
  return nodes_[operand].eventual && nodes_[operand].universal ? operand : intern(Kind::next, {operand});
}

bool NormalForm::is_unary(Kind kind, Id id) const {
  return nodes_[id].kind == kind && nodes_[id].operands[0] == (kind == Kind::until ? truth : falsity);
}

NormalForm::Id NormalForm::binary(Kind kind, Id left, Id right) {
  // Every rule for until has its mirror image for release, with implications turned round.
  const auto entails = [&](Id a, Id b) { return kind == Kind::until ? implies(a, b) : implies(b, a); };
  const bool is_modality = left == (kind == Kind::until ? truth : falsity);
  const Node inner = nodes_[right];
  if (absorbs(inner, kind) || entails(left, right)) return right;
  if (inner.kind == kind && entails(left, inner.operands[0])) return right;
  if (inner.kind == kind && entails(inner.operands[0], left)) return binary(kind, left, inner.operands[1]);
  if (inner.kind == Kind::next && (is_modality || nodes_[left].kind == Kind::next)) {
    return next(binary(kind, is_modality ? left : nodes_[left].operands[0], inner.operands[0]));
  }
  if (kind == Kind::release && is_modality && inner.kind == Kind::any) {
    // What no prefix can change moves out: [](a || []<>b) is []a || []<>b.
    std::vector<Id> outside;
    std::vector<Id> inside;
    for (const Id id : inner.operands) {
      (nodes_[id].eventual && nodes_[id].universal ? outside : inside).push_back(id);
    }
    if (!outside.empty()) {
      outside.push_back(unary(kind, junction(Kind::any, inside)));
      return junction(Kind::any, outside);
    }
  }
  return intern(kind, {left, right});
}

bool NormalForm::implies(Id a, Id b) {
  if (a == b || a == falsity || b == truth) return true;
  conditions_.spend(4);
  if (const auto known = implications_.find({a, b}); known != implications_.end()) return known->second;
  conditions_.spend(work_per_implication);
  const bool result = implies_by_shape(a, b);
  implications_[{a, b}] = result;
  return result;
}

bool NormalForm::implies_by_shape(Id a, Id b) {
  const Node& from = nodes_[a];
  const Node& to = nodes_[b];
  const auto implies_b = [&](Id id) { return implies(id, b); };
  const auto follows_from_a = [&](Id id) { return implies(a, id); };
  if (from.kind == Kind::any) return std::ranges::all_of(from.operands, implies_b);
  if (to.kind == Kind::all) return std::ranges::all_of(to.operands, follows_from_a);
  if (from.kind == Kind::all && std::ranges::any_of(from.operands, implies_b)) return true;
  if (to.kind == Kind::any && std::ranges::any_of(to.operands, follows_from_a)) return true;
  if (from.kind == to.kind) {
    if (from.kind == Kind::condition) return conditions_.implies(from.condition, to.condition);
    if (implies(from.operands.front(), to.operands.front()) &&
        implies(from.operands.back(), to.operands.back())) {
      return true;
    }
  }
  if (from.kind == Kind::release && implies_b(from.operands[1])) return true;
  if (to.kind == Kind::until && follows_from_a(to.operands[1])) return true;
  if (from.kind == Kind::until && (to.eventual || implies_b(from.operands[0])) &&
      implies_b(from.operands[1])) {
    return true;
  }
  return to.kind == Kind::release && (from.universal || follows_from_a(to.operands[0])) &&
         follows_from_a(to.operands[1]);
}

}  // namespace trawl::logic
