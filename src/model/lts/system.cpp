#include "model/lts/system.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::iolts {
namespace {

void renumber_resources(Expression& expression, const std::vector<std::uint32_t>& new_index) {
  if (expression.op == Expression::Op::resource) expression.index = new_index[expression.index];
  for (Expression& operand : expression.operands) renumber_resources(operand, new_index);
}

void require_resources_of(const Automaton& owner, const Automaton& other) {
  for (const std::string& name : owner.resources)
    if (std::ranges::count(other.resources, name) == 0)
      throw InputError({.place = {other.file},
                        .message = fmt::format("the resource '{}' of {} is missing", name, owner.file),
                        .hint = "both models must have the same resources"});
}

}  // namespace

bool is_enough(const Value& value, std::span<const Value> bounds, Compare compare) {
  const auto reaches = [&](const Value& bound) {
    return std::ranges::equal(value, bound, std::greater_equal{});
  };
  return compare == Compare::all || bounds.empty() ? std::ranges::all_of(bounds, reaches)
                                                   : std::ranges::any_of(bounds, reaches);
}

std::string show(const Value& value, std::span<const std::string> names) {
  if (names.empty()) return value.empty() ? "()" : value.front().text();
  std::string text;
  for (std::size_t i = 0; i < value.size(); ++i)
    text += fmt::format("{}{} {}", i == 0 ? "(" : ", ", names[i], value[i].text());
  return text + ')';
}

std::string show_bounds(std::span<const Value> bounds, Compare compare, std::span<const std::string> names) {
  constexpr std::size_t most_shown = 8;
  std::string text = bounds.size() == 1        ? "at least "
                     : compare == Compare::all ? "at least each of "
                                               : "at least one of ";
  for (std::size_t i = 0; i < std::min(bounds.size(), most_shown); ++i)
    text += (i == 0 ? "" : i + 1 == bounds.size() ? " and " : ", ") + show(bounds[i], names);
  return bounds.size() > most_shown ? fmt::format("{} and {} more", text, bounds.size() - most_shown) : text;
}

std::span<const std::string> System::resources() const {
  return automaton ? automaton->resources : std::span<const std::string>();
}

std::span<const Exchange> System::menu() const {
  return automaton ? automaton->menu : std::span<const Exchange>();
}

bool System::has_utility() const {
  return automaton && (automaton->utilities.front().line != 0 || automaton->utilities.size() > 1);
}

Value System::value(StateView state, Relation relation) const {
  if (relation == Relation::ioco) return {};
  if (!automaton) return Value(relation == Relation::ioco_u ? 1 : 0);
  const Configuration configuration = Configuration::decode(state);
  if (relation == Relation::ioco_r) return configuration.basket;
  return {automaton->utility(configuration.state, configuration.basket)};
}

std::span<const std::string> System::value_names(Relation relation) const {
  return relation == Relation::ioco_r ? resources() : std::span<const std::string>();
}

Automaton trading_like(Automaton implementation, const Automaton& specification) {
  require_resources_of(specification, implementation);
  require_resources_of(implementation, specification);
  const std::vector<std::string>& names = specification.resources;
  std::vector<std::uint32_t> new_index;
  for (const std::string& name : implementation.resources)
    new_index.push_back(static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin()));
  const auto reorder = [&](Basket& basket) {
    const Basket old = basket;
    for (std::size_t i = 0; i < old.size(); ++i) basket[new_index[i]] = old[i];
  };

  reorder(implementation.initial_basket);
  for (Automaton::Terms& terms : implementation.terms) {
    reorder(terms.change);
    if (terms.guard) renumber_resources(*terms.guard, new_index);
  }
  for (Automaton::Utility& utility : implementation.utilities)
    renumber_resources(utility.expression, new_index);
  implementation.resources = names;
  implementation.menu = specification.menu;
  return implementation;
}

}  // namespace trawl::iolts
