#include "jobs/testrun/strategy.hpp"

#include <algorithm>
#include <utility>

#include "jobs/suite/steps.hpp"

namespace trawl::testrun {
namespace {

using iolts::Configurations;
using iolts::Symbol;

constexpr std::size_t most_configurations_searched = 100'000;
constexpr std::uint64_t most_setbacks = 8;
constexpr std::uint64_t pause_after_futile_search = 256;

}  // namespace

void Chooser::start_run(std::uint64_t seed) {
  random_.seed(seed);
  steps_without_search_ = 0;
  pursuits_.clear();
}

std::optional<Action> Chooser::choose(const Set& present, Steps steps, bool just_quiet) {
  std::vector<Configurations::SymbolId> inputs;
  bool has_output = false;
  for (const Configurations::Step& step : steps) {
    const Symbol::Kind kind = configurations_.symbol(step.symbol).kind;
    if (kind == Symbol::Kind::input) inputs.push_back(step.symbol);
    has_output = has_output || kind == Symbol::Kind::output;
  }
  const std::size_t exchanges = configurations_.system().menu().size();
  if (just_quiet && inputs.empty() && !has_output && exchanges == 0) return {};

  const auto one_in = [&](std::uint64_t odds) { return random_() % odds == 0; };
  if (strategy_ == Strategy::cover) {
    // A look now and then, or a surplus output where the specification is quiet could pass unseen.
    if (!has_output && !just_quiet && one_in(8)) return Action{};
    if (const auto action = towards_new_transition(present)) return action;
  }
  if (exchanges != 0 && one_in(6))
    return Action{Action::Kind::offer, static_cast<std::uint32_t>(random_() % exchanges)};
  // Seeing quiescence takes a time-out, so it is asked for less often than an output.
  if (inputs.empty() || (has_output ? !one_in(4) : !just_quiet && one_in(4))) return Action{};
  return Action{Action::Kind::stimulate, inputs[random_() % inputs.size()]};
}

std::uint64_t Chooser::transition_key(Configurations::Id source, const Move& move) const {
  std::string key(configurations_.symbol_bytes(move.symbol));
  // Baskets may grow without end, and would always offer something new close by.
  for (const Configurations::Id id : {source, move.target})
    if (configurations_.system().automaton)
      iolts::append_number(key, iolts::Configuration::decode(configurations_.state(id)).state);
    else
      key += configurations_.bytes(id);
  return suite::TestId::of(key).low;
}

void Chooser::record(const Set& closed, Configurations::SymbolId symbol) {
  if (strategy_ != Strategy::cover) return;
  for (const Configurations::Id id : closed)
    for (const Move& move : configurations_.moves(id))
      if (move.symbol == symbol) taken_.insert(transition_key(id, move));
}

std::optional<Action> Chooser::towards_new_transition(const Set& present) {
  if (steps_without_search_ != 0) {
    --steps_without_search_;
    return {};
  }
  struct Lead {
    Configurations::Id id;
    std::optional<Action> first;
    std::uint64_t distance;
  };
  std::vector<Lead> leads;
  std::unordered_set<Configurations::Id> seen(present.begin(), present.end());
  for (const Configurations::Id id : present) leads.push_back({id, {}, 0});
  for (std::size_t next = 0; next < std::min(leads.size(), most_configurations_searched); ++next) {
    const Lead lead = leads[next];
    const std::span<const Move> moves = configurations_.moves(lead.id);
    const std::size_t offset = random_();
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const Move& move = moves[(offset % moves.size() + i) % moves.size()];
      const bool visible = move.symbol != Configurations::silent;
      std::optional<Action> first = lead.first;
      if (!first && move.exchange != 0) first = {Action::Kind::offer, move.exchange - 1};
      if (!first && visible)
        first = configurations_.symbol(move.symbol).is_observation()
                    ? Action{}
                    : Action{Action::Kind::stimulate, move.symbol};
      if (const std::uint64_t key = visible ? transition_key(lead.id, move) : 0;
          visible && !taken_.contains(key)) {
        Pursuit& pursuit = pursuits_[key];
        if (std::exchange(pursuit.distance, lead.distance) <= lead.distance) ++pursuit.setbacks;
        if (pursuit.setbacks <= most_setbacks) return first;
      }
      if (seen.insert(move.target).second) leads.push_back({move.target, first, lead.distance + 1});
    }
  }
  steps_without_search_ = pause_after_futile_search;
  return {};
}

}  // namespace trawl::testrun
