#include "logic/automaton.hpp"

#include <algorithm>
#include <map>

#include "base/components.hpp"

namespace trawl::logic {
namespace {

Component::Kind kind_of(const Automaton& automaton, std::span<const std::uint32_t> members,
                        const Components& found) {
  std::size_t inner = 0;
  std::map<std::uint32_t, std::size_t> wholly_outside;
  for (const std::uint32_t state : members) {
    for (const auto& [target, label] : automaton.states[state]) {
      if (label.guard == no_letter || !found.together(state, target)) continue;
      ++inner;
      for (const Gap& gap : label.gaps) wholly_outside[gap.set] += gap.letters == label.guard ? 1 : 0;
    }
  }
  if (inner == 0) return Component::Kind::transient;
  if (wholly_outside.empty()) return Component::Kind::weak;
  const bool misses_a_set =
      std::ranges::any_of(wholly_outside, [&](const auto& entry) { return entry.second == inner; });
  return misses_a_set ? Component::Kind::rejecting : Component::Kind::strong;
}

}  // namespace

std::uint64_t Automaton::marks(const Label& label, Letter letter) const {
  std::uint64_t found = all_marks();
  for (const Gap& gap : label.gaps) {
    if (conditions.holds(gap.letters, letter)) found &= ~(std::uint64_t{1} << gap.set);
  }
  return found;
}

Decomposition decompose(const Automaton& automaton) {
  std::vector<std::vector<std::uint32_t>> targets(automaton.states.size());
  for (std::size_t state = 0; state < targets.size(); ++state) {
    for (const auto& [target, label] : automaton.states[state]) {
      if (label.guard != no_letter) targets[state].push_back(target);
    }
  }
  Decomposition result{.component_of = std::vector<std::uint32_t>(targets.size())};
  Components found(targets.size());
  found.search(
      0, [&](std::uint32_t state) { return std::span<const std::uint32_t>(targets[state]); },
      [&](std::span<const std::uint32_t> members) {
        for (const std::uint32_t state : members) {
          result.component_of[state] = static_cast<std::uint32_t>(result.components.size());
        }
        result.components.push_back({kind_of(automaton, members, found), {members.begin(), members.end()}});
      });
  return result;
}

bool is_terminal(const Automaton& automaton) {
  return std::ranges::all_of(decompose(automaton).components, [&](const Component& component) {
    return !component.accepting() || component.members.front() == automaton.sink;
  });
}

}  // namespace trawl::logic
