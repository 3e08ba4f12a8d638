#include "lang/contract/mutants.hpp"

#include <fmt/core.h>

namespace trawl::contract {

std::vector<Mutation> mutations_of(const Contract& contract) {
  std::vector<Mutation> all;
  for (Index index = 0; index < contract.rules.size(); ++index) {
    const Rule& rule = contract.rules[index];
    all.push_back({Mutation::Kind::drop_rule,
                   index,
                   0,
                   {},
                   rule.place,
                   fmt::format("without the rule \"{}\"", rule.name)});
    std::size_t number = 0;
    each_action(rule.actions, [&](const Action& action) {
      if (action.kind != Action::Kind::pass)
        all.push_back(
            {Mutation::Kind::drop_action, index, number, {}, action.place, "without " + action.text});
      const bool has_set = action.kind == Action::Kind::grant || action.kind == Action::Kind::remove;
      for (std::size_t set = 0;
           has_set && contract.names[action.name].members.empty() && set < set_names.size(); ++set)
        if (static_cast<SetKind>(set) != action.set)
          all.push_back({Mutation::Kind::change_set, index, number, static_cast<SetKind>(set), action.place,
                         fmt::format("with {} in {}", set_names[set], action.text)});
      ++number;
    });
  }
  return all;
}

Contract mutated(Contract contract, const Mutation& mutation) {
  Rule& rule = contract.rules[mutation.rule];
  // A rule that is never enabled keeps the others' numbers.
  if (mutation.kind == Mutation::Kind::drop_rule) rule.condition = {.kind = Condition::Kind::any};
  std::size_t number = 0;
  each_action(rule.actions, [&](Action& action) {
    if (number++ != mutation.action) return;
    if (mutation.kind == Mutation::Kind::drop_action) action = {};
    if (mutation.kind == Mutation::Kind::change_set) action.set = mutation.set;
  });
  contract.link();
  return contract;
}

}  // namespace trawl::contract
