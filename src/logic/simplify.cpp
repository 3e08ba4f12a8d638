// Makes an automaton small, since every state that it has may multiply the model's. The steps are those of
// Somenzi and Bloem (2000): drop what accepts nothing, clean up the acceptance sets of each component, and
// merge and prune by direct simulation.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/diagnostic.hpp"
#include "logic/automaton.hpp"
#include "logic/limits.hpp"

namespace trawl::logic {
namespace {

constexpr std::uint32_t dropped = ~std::uint32_t{0};
/// Simulation compares every pair of transitions, so larger automata go without it.
constexpr std::size_t most_simulated_transitions = 600;
constexpr std::size_t most_simulated_states = 128;

/// Replaces each state by `image[state]`, or drops it, and numbers what state 0 then reaches afresh.
void rebuild(Automaton& automaton, const std::vector<std::uint32_t>& image) {
  std::vector<std::vector<Transition>> states;
  if (image[0] == dropped) {
    automaton.states.assign(1, {});
    return;
  }
  std::vector<std::uint32_t> number(image.size(), dropped);
  std::vector<std::uint32_t> order{image[0]};
  number[image[0]] = 0;
  for (std::size_t next = 0; next < order.size(); ++next) {
    std::vector<Transition> transitions = std::move(automaton.states[order[next]]);
    std::erase_if(transitions, [&](const Transition& transition) {
      return image[transition.target] == dropped || transition.label.guard == no_letter;
    });
    for (Transition& transition : transitions) {
      const std::uint32_t target = image[transition.target];
      if (number[target] == dropped) {
        number[target] = static_cast<std::uint32_t>(order.size());
        order.push_back(target);
      }
      transition.target = number[target];
    }
    unite_parallel(automaton.conditions, transitions);
    states.push_back(std::move(transitions));
  }
  automaton.states = std::move(states);
}

std::vector<std::uint32_t> identity(const Automaton& automaton) {
  std::vector<std::uint32_t> image(automaton.states.size());
  std::iota(image.begin(), image.end(), 0);
  return image;
}

void drop_states_that_accept_nothing(Automaton& automaton) {
  std::vector<std::uint32_t> image(automaton.states.size(), dropped);
  for (const Component& component : decompose(automaton).components) {
    bool useful = component.accepting();
    for (const std::uint32_t state : component.members) {
      for (const auto& [target, label] : automaton.states[state]) {
        useful = useful || (image[target] != dropped && label.guard != no_letter);
      }
    }
    if (!useful) continue;
    for (const std::uint32_t state : component.members) image[state] = state;
  }
  rebuild(automaton, image);
}

/// Numbers from 0 the sets that one component's inner labels need, and returns how many there are. A set
/// that every visit to another one also visits is not needed.
std::uint32_t renumber_sets(Conditions& conditions, const std::vector<Label*>& labels) {
  std::map<std::uint32_t, std::vector<const Label*>> with_gap;
  for (const Label* label : labels) {
    for (const Gap& gap : label->gaps) with_gap[gap.set].push_back(label);
  }
  const auto follows_from = [&](std::uint32_t set, std::uint32_t other) {
    return std::ranges::all_of(with_gap[set], [&](const Label* label) {
      conditions.spend(1);
      return conditions.implies(label->gap(set), label->gap(other));
    });
  };
  std::vector<std::uint32_t> needed;
  for (const auto& entry : with_gap) {
    const std::uint32_t set = entry.first;
    if (std::ranges::any_of(needed, [&](std::uint32_t other) { return follows_from(set, other); })) continue;
    std::erase_if(needed, [&](std::uint32_t other) { return follows_from(other, set); });
    needed.push_back(set);
  }
  for (Label* label : labels) {
    std::vector<Gap> gaps;
    for (std::uint32_t number = 0; number < needed.size(); ++number) {
      if (const Condition letters = label->gap(needed[number]); letters != no_letter) {
        gaps.push_back({number, letters});
      }
    }
    label->gaps = std::move(gaps);
  }
  return static_cast<std::uint32_t>(needed.size());
}

/// A run ends up in one component, so components can share set numbers, and other transitions need none.
void clean_up_sets(Automaton& automaton) {
  const auto [components, component_of] = decompose(automaton);
  std::vector<Label*> in_no_set;
  automaton.sets = 1;
  for (const Component& component : components) {
    std::vector<Label*> inner;
    for (const std::uint32_t state : component.members) {
      for (auto& [target, label] : automaton.states[state]) {
        const bool counts = component.accepting() && component_of[target] == component_of[state];
        (counts ? inner : in_no_set).push_back(&label);
      }
    }
    automaton.sets = std::max(automaton.sets, renumber_sets(automaton.conditions, inner));
  }
  if (automaton.sets > limit::sets) {
    throw InputError(fmt::format("this property needs {} acceptance sets, and the limit is {}",
                                 automaton.sets, limit::sets),
                     "each `[]<>` that is assumed needs one");
  }
  for (Label* label : in_no_set) {
    label->gaps.clear();
    for (std::uint32_t set = 0; set < automaton.sets; ++set) label->gaps.push_back({set, label->guard});
  }
}

/// The states that plainly accept every word: on any letter they can go on to another such state, by a
/// transition that is in every set or leaves the component.
std::vector<bool> states_that_accept_everything(Automaton& automaton) {
  Conditions& conditions = automaton.conditions;
  const auto [components, component_of] = decompose(automaton);
  std::vector<bool> universal(automaton.states.size());
  for (const Component& component : components) {
    for (const std::uint32_t state : component.members) universal[state] = true;
    for (bool changed = true; changed;) {
      changed = false;
      for (const std::uint32_t state : component.members) {
        if (!universal[state]) continue;
        Condition covered = no_letter;
        conditions.spend(automaton.states[state].size());
        for (const auto& [target, label] : automaton.states[state]) {
          if (!universal[target]) continue;
          const bool inner = component_of[target] == component_of[state];
          covered = conditions.either(covered, inner ? at_least_as_good(conditions, label, {}) : label.guard);
        }
        universal[state] = covered == every_letter;
        changed = changed || !universal[state];
      }
    }
  }
  return universal;
}

/// Makes one sink of all states that accept everything. A letter that leads there need lead nowhere else.
void gather_sink(Automaton& automaton) {
  const std::vector<bool> universal = states_that_accept_everything(automaton);
  const auto sink =
      static_cast<std::uint32_t>(std::find(universal.begin(), universal.end(), true) - universal.begin());
  if (sink == universal.size()) return;
  std::vector<std::uint32_t> image = identity(automaton);
  for (std::uint32_t state = 0; state < image.size(); ++state) {
    if (universal[state]) image[state] = sink;
    Condition settled = no_letter;
    for (const auto& [target, label] : automaton.states[state]) {
      if (universal[target]) settled = automaton.conditions.either(settled, label.guard);
    }
    for (auto& [target, label] : automaton.states[state]) {
      if (!universal[target]) remove_letters(automaton.conditions, label, settled);
    }
  }
  automaton.states[sink] = {{.target = sink}};
  rebuild(automaton, image);
}

/// simulates[a][b]: state a can answer every step of b with one in at least the same sets, for ever.
using Simulation = std::vector<std::vector<bool>>;

Simulation direct_simulation(Automaton& automaton) {
  Conditions& conditions = automaton.conditions;
  const std::size_t size = automaton.states.size();
  Simulation simulates(size, std::vector<bool>(size, true));
  const auto answers = [&](std::size_t a, const Transition& step) {
    Condition open = step.label.guard;
    for (const Transition& answer : automaton.states[a]) {
      if (open == no_letter || !simulates[answer.target][step.target]) continue;
      open = conditions.without(open, at_least_as_good(conditions, answer.label, step.label));
    }
    return open == no_letter;
  };
  for (bool changed = true; changed;) {
    changed = false;
    // Transitions mostly lead to higher numbers, so this order needs the fewest rounds.
    for (std::size_t a = size; a-- > 0;) {
      for (std::size_t b = size; b-- > 0;) {
        if (a == b || !simulates[a][b]) continue;
        if (std::ranges::all_of(automaton.states[b],
                                [&](const Transition& step) { return answers(a, step); })) {
          continue;
        }
        simulates[a][b] = false;
        changed = true;
      }
    }
  }
  return simulates;
}

void reduce_by_simulation(Automaton& automaton) {
  Conditions& conditions = automaton.conditions;
  const Simulation simulates = direct_simulation(automaton);
  std::vector<std::uint32_t> image(automaton.states.size());
  for (std::uint32_t state = 0; state < image.size(); ++state) {
    while (!simulates[state][image[state]] || !simulates[image[state]][state]) ++image[state];
    for (Transition& worse : automaton.states[state]) {
      for (const Transition& better : automaton.states[state]) {
        if (simulates[better.target][worse.target] && !simulates[worse.target][better.target]) {
          remove_letters(conditions, worse.label, at_least_as_good(conditions, better.label, worse.label));
        }
      }
    }
  }
  rebuild(automaton, image);
}

std::size_t count_transitions(const Automaton& automaton) {
  std::size_t count = 0;
  for (const auto& transitions : automaton.states) count += transitions.size();
  return count;
}

void tidy(Automaton& automaton) {
  drop_states_that_accept_nothing(automaton);
  gather_sink(automaton);
  drop_states_that_accept_nothing(automaton);
  clean_up_sets(automaton);
}

}  // namespace

void simplify(Automaton& automaton) {
  tidy(automaton);
  for (std::size_t size = count_transitions(automaton);
       size <= most_simulated_transitions && automaton.states.size() <= most_simulated_states;) {
    reduce_by_simulation(automaton);
    tidy(automaton);
    const std::size_t before = std::exchange(size, count_transitions(automaton));
    if (size == before) break;
  }
  automaton.sink.reset();
  for (std::uint32_t state = 0; state < automaton.states.size(); ++state) {
    for (const auto& [target, label] : automaton.states[state]) {
      if (target == state && label.guard == every_letter && label.gaps.empty()) automaton.sink = state;
    }
  }
}

}  // namespace trawl::logic
