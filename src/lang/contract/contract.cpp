#include "lang/contract/contract.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "base/diagnostic.hpp"

namespace trawl::contract {
namespace {

/// False if the condition cannot hold of an event with this name.
bool admits(const Condition& condition, Index name) {
  const auto operand_admits = [name](const Condition& operand) { return admits(operand, name); };
  if (condition.kind == Condition::Kind::all) return std::ranges::all_of(condition.operands, operand_admits);
  if (condition.kind == Condition::Kind::any) return std::ranges::any_of(condition.operands, operand_admits);
  return condition.kind != Condition::Kind::name || condition.subject == name;
}

void link_slots(Contract& contract) {
  std::map<std::tuple<Index, SetKind, Index>, std::vector<Action*>> grants;
  for (Rule& rule : contract.rules)
    each_action(rule.actions, [&](Action& action) {
      if (action.kind == Action::Kind::grant)
        grants[{action.role, action.set, action.name}].push_back(&action);
    });
  for (const auto& [key, actions] : grants) {
    const auto index = static_cast<Index>(contract.slots.size());
    Slot& slot = contract.slots.emplace_back(Slot{std::get<0>(key), std::get<1>(key), std::get<2>(key)});
    for (Action* const action : actions) {
      if (std::ranges::count(slot.terms, action->terms) == 0) slot.terms.push_back(action->terms);
      if (slot.terms.size() > UINT8_MAX)
        throw InputError({action->place, "one entry is granted on more than 255 different terms"});
      action->slot = index;
      action->holding =
          static_cast<std::uint8_t>(std::ranges::find(slot.terms, action->terms) - slot.terms.begin() + 1);
      contract.has_dates = contract.has_dates || action->terms.absolute;
    }
    contract.names[slot.name].covered_by.push_back(index);
    for (const Index member : contract.names[slot.name].members)
      contract.names[member].covered_by.push_back(index);
  }
}

void link_condition(Contract& contract, const Condition& whole) {
  each_condition(whole, [&](const Condition& condition) {
    const bool is_date = condition.kind == Condition::Kind::moment || condition.kind == Condition::Kind::date;
    if (condition.kind == Condition::Kind::age) contract.age_constants.push_back(condition.low);
    if ((is_date || contract.has_window(condition)) &&
        std::ranges::count(contract.dated_conditions, condition) == 0)
      contract.dated_conditions.push_back(condition);
    contract.has_dates = contract.has_dates || is_date;
  });
}

void link_rule(Contract& contract, Index index) {
  Rule& rule = contract.rules[index];
  if (rule.asks_for_init) contract.init_rules.push_back(index);
  for (Index name = 0; name < contract.names.size(); ++name)
    if (admits(rule.condition, name)) contract.names[name].rules.push_back(index);
  link_condition(contract, rule.condition);
  each_action(rule.actions, [&](Action& action) {
    if (action.kind != Action::Kind::choose) return;
    link_condition(contract, action.condition);
    action.first_branch = static_cast<Index>(contract.branches.size());
    contract.branches.push_back({action.place, action.text});
    contract.branches.push_back({action.place, "the else of " + action.text, !action.branches[1].empty()});
  });
}

}  // namespace

bool relates(std::int64_t left, Relation relation, std::int64_t right) {
  const std::array answers{left == right, left != right, left<right, left <= right, left> right,
                           left >= right};
  return answers[static_cast<std::size_t>(relation)];
}

void Contract::link() {
  for (Name& name : names) name.covered_by = name.rules = name.counted_by = {};
  slots.clear();
  branches.clear();
  init_rules.clear();
  age_constants.clear();
  dated_conditions.clear();
  has_dates = false;

  link_slots(*this);
  for (Index rule = 0; rule < rules.size(); ++rule) link_rule(*this, rule);
  for (Index pattern = 0; pattern < patterns.size(); ++pattern) {
    if (patterns[pattern].name != none) names[patterns[pattern].name].counted_by.push_back(pattern);
    for (Index name = 0; patterns[pattern].name == none && name < names.size(); ++name)
      names[name].counted_by.push_back(pattern);
  }
  std::ranges::sort(age_constants);
  age_constants.erase(std::unique(age_constants.begin(), age_constants.end()), age_constants.end());
}

bool Contract::depends_on_time() const {
  const auto has_deadline = [](const Terms& terms) { return terms.deadline != never; };
  return asks_the_time() || std::ranges::any_of(slots, [&](const Slot& slot) {
           return std::ranges::any_of(slot.terms, has_deadline);
         });
}

Index Contract::role_named(std::string_view text) const {
  const auto found = std::ranges::find(roles, text);
  return found == roles.end() ? undeclared : static_cast<Index>(found - roles.begin());
}

Index Contract::name_named(std::string_view text) const {
  const auto found = std::ranges::find(names, text, &Name::text);
  if (found != names.end()) return static_cast<Index>(found - names.begin());
  return same_word(text, "init") || same_word(text, "Initialization") ? init_name : undeclared;
}

Index Contract::slot_named(Index role, std::string_view set, Index name) const {
  const auto found = std::ranges::find_if(slots, [&](const Slot& slot) {
    return slot.role == role && set_names[static_cast<std::size_t>(slot.kind)] == set && slot.name == name;
  });
  return found == slots.end() ? undeclared : static_cast<Index>(found - slots.begin());
}

std::string_view Contract::name_text(Index name) const {
  // No declared name starts with an underscore.
  return name == init_name ? "init" : name == undeclared ? "_UNDECLARED" : std::string_view(names[name].text);
}

std::string Contract::slot_text(Index slot) const {
  const Slot& entry = slots[slot];
  return fmt::format("{}.{} {}", roles[entry.role], set_names[static_cast<std::size_t>(entry.kind)],
                     names[entry.name].text);
}

bool Contract::has_window(const Condition& condition) const {
  return std::ranges::any_of(condition.queries, [this](const Query& query) {
    return patterns[query.patterns.front()].window != never;
  });
}

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::optional<Status> outcome_named(std::string_view text) {
  for (std::size_t i = 0; i < outcome_names.size(); ++i)
    if (same_word(text, outcome_names[i]) || same_word(text, outcome_marks[i])) return static_cast<Status>(i);
  return {};
}

std::optional<Statuses> outcomes_named(std::string_view text) {
  if (same_word(text, "Fail")) return any_failure;
  const std::optional<Status> one = outcome_named(text);
  return one ? std::optional(only(*one)) : std::nullopt;
}

std::optional<std::pair<std::string_view, Status>> split_mark(std::string_view text) {
  const std::size_t at = text.rfind('_');
  const auto outcome = at == 0 || at == text.npos ? std::nullopt : outcome_named(text.substr(at + 1));
  if (!outcome) return {};
  return std::pair(text.substr(0, at), *outcome);
}

std::string_view name_of(Ending ending) {
  if (ending == Ending::running) return "running";
  return ending == Ending::aborted ? "Aborted" : outcome_names[static_cast<std::size_t>(ending) - 1];
}

}  // namespace trawl::contract
