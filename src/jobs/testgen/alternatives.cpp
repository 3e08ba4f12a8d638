#include "jobs/testgen/alternatives.hpp"

#include <algorithm>

#include "jobs/suite/steps.hpp"

namespace trawl::testgen {
namespace {

using iolts::Configurations;

constexpr std::size_t most_bytes_of_sets = std::size_t{128} << 20;
constexpr std::uint32_t not_in_alphabet = UINT32_MAX;

}  // namespace

std::uint32_t AlternativesTracker::number_of(std::string members) {
  if (const auto known = numbers_.find(members); known != numbers_.end()) return known->second;
  memory_ += members.size() + 3 * sizeof(KnownSet);
  const auto number = static_cast<std::uint32_t>(sets_.size());
  numbers_.emplace(sets_.emplace_back(KnownSet{std::move(members)}).members, number);
  return number;
}

const AlternativesTracker::Menu& AlternativesTracker::menu_of(
    const std::vector<Configurations::Step>& steps) {
  std::vector<Configurations::SymbolId> symbols;
  for (const Configurations::Step& step : steps) symbols.push_back(step.symbol);
  const auto [entry, is_new] = menus_.try_emplace(std::move(symbols));
  if (!is_new) return entry->second;
  for (const Configurations::Step& step : steps) {
    const std::string& bytes = graph_.symbol_bytes(step.symbol);
    // The alphabet may name an actor, which the system here does not.
    const std::uint32_t letter = alphabet_.letter_of(bytes);
    if (letter == alphabet_.size() ||
        iolts::Symbol::identity(alphabet_.bytes(letter)) != iolts::Symbol::identity(bytes)) {
      entry->second.emplace_back(not_in_alphabet, "");
      continue;
    }
    iolts::Symbol symbol = graph_.symbol(step.symbol);
    const std::string others = suite::alternatives(graph_, steps, symbol);
    symbol.detail = others;
    memory_ +=
        entry->second.emplace_back(letter, suite::step_json(symbol) + ',').second.size() + sizeof(Menu);
  }
  return entry->second;
}

void AlternativesTracker::expand(std::uint32_t set) {
  graph_.trim();
  KnownSet& known = sets_[set];
  known.status = KnownSet::Status::expanded;
  try {
    std::string_view members = known.members;
    std::vector<Configurations::Step> steps = graph_.steps(graph_.closure(graph_.decode(members)), true);
    const Menu& menu = menu_of(steps);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (menu[i].first == not_in_alphabet) continue;
      std::string targets;
      graph_.encode(std::move(steps[i].targets), targets);
      known.steps.push_back({menu[i].first, number_of(std::move(targets)), &menu[i].second});
    }
  } catch (const iolts::ClosureTooLarge&) {
    known.status = KnownSet::Status::too_large;
  }
}

bool AlternativesTracker::append_steps(std::string& out, std::string_view trace) {
  if (initial_.empty()) graph_.encode(graph_.initial(), initial_);
  std::uint32_t set = number_of(initial_);
  std::size_t step = 0;
  for (; step < alphabet_.length(trace); ++step) {
    if (memory_ > most_bytes_of_sets) {
      std::string members = sets_[set].members;
      numbers_.clear();
      sets_.clear();
      menus_.clear();
      memory_ = 0;
      set = number_of(std::move(members));
    }
    if (sets_[set].status == KnownSet::Status::unexpanded) expand(set);
    if (sets_[set].status == KnownSet::Status::too_large) break;
    const auto onward = std::ranges::find(sets_[set].steps, alphabet_.at(trace, step), &Onward::letter);
    if (onward == sets_[set].steps.end()) throw std::logic_error("a generated test is no trace of the model");
    out += *onward->step;
    set = onward->set;
  }

  const bool all_known = step == alphabet_.length(trace);
  for (; step < alphabet_.length(trace); ++step) {
    iolts::Symbol symbol = alphabet_.symbol(alphabet_.at(trace, step));
    symbol.detail = suite::unknown_alternatives;
    out.append(suite::step_json(symbol)).append(",");
  }
  return all_known;
}

}  // namespace trawl::testgen
