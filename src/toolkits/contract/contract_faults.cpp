#include "toolkits/contract/contract_faults.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::contract {
namespace {

using logic::Op;
using Run = std::span<const Move>;

std::string through(const Contract& contract, const Move& move) {
  const std::string event = move.event.name == init_name ? "init" : label_of(contract, move);
  return move.ruling.rules.empty() ? event + ", which fires no rule"
                                   : fmt::format("{} by {}", event, rule_names(contract, move.ruling.rules));
}

/// The rules of the last event that granted the entry.
std::string granter(const Contract& contract, Run run, Index slot) {
  const auto last = std::find_if(run.rbegin(), run.rend(), [slot](const Move& move) {
    return std::ranges::count(move.ruling.granted, slot) != 0;
  });
  return fmt::format("{}, granted by {}", contract.slot_text(slot), rule_names(contract, last->ruling.rules));
}

std::string endless_debt(const Contract& contract, Run run, Run cycle) {
  for (Index slot = 0; slot < contract.slots.size(); ++slot) {
    const auto stays_open = [&](const Move& move) {
      return move.target.standing.entries[slot].terms != 0 &&
             (cycle.size() == 1 || std::ranges::count(move.ruling.removed, slot) == 0);
    };
    if (contract.slots[slot].kind == SetKind::obligations && std::ranges::all_of(cycle, stays_open))
      return granter(contract, run, slot) + ", stays open for ever";
  }
  for (std::size_t i = 0; i < contract.responses.size(); ++i)
    if (std::ranges::all_of(cycle, [i](const Move& move) {
          return (move.target.responses[i] & Situation::must_answer) != 0;
        }))
      return contract.names[contract.responses[i].request].text + "_S is never answered";
  return "something stays open for ever";
}

}  // namespace

std::string rule_names(const Contract& contract, std::vector<Index> rules) {
  std::ranges::sort(rules);
  rules.erase(std::unique(rules.begin(), rules.end()), rules.end());
  std::string text = rules.empty() ? "no rule" : "";
  for (const Index& rule : rules)
    text += fmt::format("{}\"{}\" (line {})",
                        text.empty()             ? ""
                        : &rule == &rules.back() ? " and "
                                                 : ", ",
                        contract.rules[rule].name, contract.rules[rule].place.line);
  return text;
}

logic::Formula demand_of(Check check, ContractSpecification& specification) {
  const Contract& contract = specification.contract();
  const auto leaf = [&](Leaf::Kind kind, Index subject = none) {
    return specification.add_leaf({kind, subject});
  };
  const auto avoided = [](logic::Formula bad) {
    return apply(Op::always, apply(Op::negation, std::move(bad)));
  };
  std::vector<logic::Formula> parts;
  if (check == Check::start) parts = {apply(Op::negation, leaf(Leaf::Kind::idle))};
  if (check == Check::unsolicited) parts = {avoided(leaf(Leaf::Kind::unsolicited))};
  if (check == Check::conflict)
    parts = {avoided(leaf(Leaf::Kind::torn)), avoided(leaf(Leaf::Kind::ambiguous))};
  if (check == Check::termination) parts = {avoided(leaf(Leaf::Kind::left_open))};
  if (check == Check::termination && !specification.may_repeat)
    parts.push_back(apply(Op::eventually, leaf(Leaf::Kind::stopped)));
  if (check == Check::deadlock || check == Check::precondition) {
    const logic::Formula running = apply(Op::negation, leaf(Leaf::Kind::ended));
    if (check == Check::deadlock)
      parts = {avoided(apply(Op::conjunction, running, leaf(Leaf::Kind::stopped)))};
    for (std::size_t i = 0; check == Check::precondition && i < contract.invariants.size(); ++i) {
      const logic::Formula kept = specification.add_leaf(
          {.kind = Leaf::Kind::condition, .condition = contract.invariants[i].condition});
      parts.push_back(apply(Op::implication, kept, apply(Op::always, apply(Op::implication, running, kept))));
    }
  }
  const auto settled = [&](Leaf::Kind kind, Index subject) {
    parts.push_back(apply(Op::always, apply(Op::eventually, apply(Op::negation, leaf(kind, subject)))));
  };
  for (Index slot = 0; check == Check::answered && slot < contract.slots.size(); ++slot)
    if (contract.slots[slot].kind == SetKind::obligations) settled(Leaf::Kind::owed, slot);
  for (Index response = 0; check == Check::answered && response < contract.responses.size(); ++response)
    settled(Leaf::Kind::unanswered, response);

  logic::Formula all;
  for (logic::Formula& part : parts) all = apply(Op::conjunction, std::move(all), std::move(part));
  return all;
}

std::string fault_in(Check check, const FiniteContract& finite, Run run, std::optional<std::uint32_t> loop) {
  const Contract& contract = finite.contract();
  const Move& last = *std::find_if(run.rbegin(), run.rend(),
                                   [](const Move& move) { return move.kind == Move::Kind::event; });
  const Run cycle = run.subspan(std::min<std::size_t>(loop.value_or(UINT32_MAX - 1) + 1, run.size() - 1));
  const Standing& standing = last.target.standing;
  if (check == Check::start) return "nobody has a right or an obligation after " + through(contract, last);
  if (check == Check::deadlock)
    return "the contract has not ended, and nothing can happen after " + through(contract, last);
  if (check == Check::unsolicited) return through(contract, last) + " answers no request";
  if (check == Check::answered) return endless_debt(contract, run, cycle);
  if (check == Check::precondition)
    for (const Invariant& invariant : contract.invariants)
      if (holds_in(contract, run.front().target.standing, invariant.condition) &&
          !holds_in(contract, standing, invariant.condition))
        return fmt::format("the invariant {} is false after {}", invariant.name, through(contract, last));
  if (check == Check::conflict) {
    if (const auto tear = finite.tear_in(standing))
      return fmt::format("{}, stands against {}", granter(contract, run, tear->first),
                         granter(contract, run, tear->second));
    const auto [one, other] = last.clash.value();
    return fmt::format("the effect of {} depends on the order of {}", label_of(contract, last),
                       rule_names(contract, {one, other}));
  }
  if (!last.ruling.left_open.empty())
    return fmt::format("{} ends the contract in Success, with {} still open", through(contract, last),
                       contract.slot_text(last.ruling.left_open.front()));
  std::vector<Index> rules;
  for (const Move& move : cycle)
    rules.insert(rules.end(), move.ruling.rules.begin(), move.ruling.rules.end());
  return "a run can go on for ever, by " + rule_names(contract, rules);
}

}  // namespace trawl::contract
