#include "jobs/testgen/alternatives.hpp"

#include <algorithm>

#include "jobs/suite/steps.hpp"

namespace trawl::testgen {
namespace {

using iolts::Configurations;

constexpr std::uint32_t not_in_alphabet = UINT32_MAX;

}  // namespace

std::uint32_t AlternativesTracker::number_of(std::string_view members) {
  const std::uint32_t number = members_.number_of(members);
  if (number == sets_.size()) sets_.emplace_back();
  return number;
}

void AlternativesTracker::forget_all_but(std::uint32_t& set) {
  const std::string members(members_[set]);
  members_.clear();
  closings_.clear();
  sets_.clear();
  onward_.clear();
  menus_.clear();
  menu_bytes_ = 0;
  set = number_of(members);
}

const AlternativesTracker::Menu& AlternativesTracker::menu_of(
    const std::vector<Configurations::Step>& steps) {
  std::vector<Configurations::SymbolId> symbols;
  for (const Configurations::Step& step : steps) symbols.push_back(step.symbol);
  const auto [entry, is_new] = menus_.try_emplace(std::move(symbols));
  if (!is_new) return entry->second;
  for (const Configurations::Step& step : steps) {
    const std::string_view bytes = graph_.symbol_bytes(step.symbol);
    // The alphabet may have details and name an actor, which the system here does not.
    const std::uint32_t letter = alphabet_.letter_of(iolts::Symbol::identity(bytes));
    if (letter == alphabet_.size() ||
        iolts::Symbol::identity(alphabet_.bytes(letter)) != iolts::Symbol::identity(bytes)) {
      entry->second.emplace_back(not_in_alphabet, "");
      continue;
    }
    iolts::Symbol symbol = graph_.symbol(step.symbol);
    const std::string others = suite::alternatives(graph_, steps, symbol);
    symbol.detail = others;
    menu_bytes_ +=
        entry->second.emplace_back(letter, suite::step_json(symbol) + ',').second.size() + sizeof(Menu);
  }
  return entry->second;
}

void AlternativesTracker::expand(std::uint32_t set) {
  graph_.trim();
  const std::size_t first = onward_.size();
  try {
    std::string_view members = members_[set];
    std::vector<Configurations::Step> steps = graph_.steps(graph_.closure(graph_.decode(members)), true);
    const Menu& menu = menu_of(steps);
    const std::uint32_t closing = closings_.number_of(suite::closing_step(graph_, steps, relation_));
    std::string targets;
    for (std::size_t i = 0; i < steps.size(); ++i, targets.clear()) {
      if (menu[i].first == not_in_alphabet) continue;
      graph_.encode(std::move(steps[i].targets), targets);
      onward_.push_back({menu[i].first, number_of(targets), &menu[i].second});
    }
    sets_[set] = {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(onward_.size() - first),
                  closing, KnownSet::Status::expanded};
  } catch (const iolts::ClosureTooLarge&) {
    sets_[set].status = KnownSet::Status::too_large;
  }
}

bool AlternativesTracker::visit(std::uint32_t& set) {
  if (members_.memory() + closings_.memory() + sets_.size() * sizeof(KnownSet) +
          onward_.size() * sizeof(Onward) + menu_bytes_ >
      graph_.system().memory_for_sets)
    forget_all_but(set);
  if (sets_[set].status == KnownSet::Status::unexpanded) expand(set);
  return sets_[set].status == KnownSet::Status::expanded;
}

std::optional<std::string_view> AlternativesTracker::follow(std::string_view trace, std::string* steps) {
  if (initial_.empty()) graph_.encode(graph_.initial(), initial_);
  std::uint32_t set = number_of(initial_);
  std::size_t step = 0;
  for (; visit(set); ++step) {
    if (step == alphabet_.length(trace)) return closings_[sets_[set].closing];
    const auto ways = std::span(onward_).subspan(sets_[set].first, sets_[set].count);
    const auto onward =
        std::ranges::find(ways, alphabet_.first_alike(alphabet_.at(trace, step)), &Onward::letter);
    if (onward == ways.end()) throw std::logic_error("a generated test is no trace of the model");
    if (steps != nullptr) *steps += *onward->step;
    set = onward->set;
  }

  for (; steps != nullptr && step < alphabet_.length(trace); ++step) {
    iolts::Symbol symbol = alphabet_.symbol(alphabet_.at(trace, step));
    symbol.detail = suite::unknown_alternatives;
    steps->append(suite::step_json(symbol)).append(",");
  }
  return {};
}

}  // namespace trawl::testgen
