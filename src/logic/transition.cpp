#include "logic/transition.hpp"

#include <algorithm>
#include <utility>

namespace trawl::logic {
namespace {

/// For each set with a gap in either label, the gap that `combine` makes of the two.
template <class Combine>
std::vector<Gap> combine_gaps(const Label& a, const Label& b, const Combine& combine) {
  std::vector<Gap> gaps;
  auto left = a.gaps.begin();
  auto right = b.gaps.begin();
  while (left != a.gaps.end() || right != b.gaps.end()) {
    const bool in_left = right == b.gaps.end() || (left != a.gaps.end() && left->set <= right->set);
    const bool in_right = left == a.gaps.end() || (right != b.gaps.end() && right->set <= left->set);
    const std::uint32_t set = in_left ? left->set : right->set;
    const Condition letters =
        combine(in_left ? (left++)->letters : no_letter, in_right ? (right++)->letters : no_letter);
    if (letters != no_letter) gaps.push_back({set, letters});
  }
  return gaps;
}

}  // namespace

Condition Label::gap(std::uint32_t set) const {
  const auto found = std::ranges::lower_bound(gaps, set, {}, &Gap::set);
  return found != gaps.end() && found->set == set ? found->letters : no_letter;
}

Label conjoin(Conditions& conditions, const Label& a, const Label& b) {
  const Condition guard = conditions.both(a.guard, b.guard);
  if (guard == no_letter) return {no_letter};
  return {guard, combine_gaps(a, b, [&](Condition in_a, Condition in_b) {
            return conditions.both(guard, conditions.either(in_a, in_b));
          })};
}

Label unite(Conditions& conditions, const Label& a, const Label& b) {
  const Condition guard = conditions.either(a.guard, b.guard);
  return {guard, combine_gaps(a, b, [&](Condition in_a, Condition in_b) {
            return conditions.without(conditions.without(guard, conditions.without(a.guard, in_a)),
                                      conditions.without(b.guard, in_b));
          })};
}

Condition at_least_as_good(Conditions& conditions, const Label& a, const Label& b) {
  Condition letters = conditions.both(a.guard, b.guard);
  for (const Gap& gap : a.gaps) {
    if (letters == no_letter) break;
    letters = conditions.without(letters, conditions.without(gap.letters, b.gap(gap.set)));
  }
  return letters;
}

void remove_letters(Conditions& conditions, Label& label, Condition letters) {
  if (letters == no_letter) return;
  label.guard = conditions.without(label.guard, letters);
  for (Gap& gap : label.gaps) gap.letters = conditions.without(gap.letters, letters);
  std::erase_if(label.gaps, [](const Gap& gap) { return gap.letters == no_letter; });
}

void unite_parallel(Conditions& conditions, std::vector<Transition>& transitions) {
  std::ranges::stable_sort(transitions, {}, &Transition::target);
  std::vector<Transition> united;
  for (Transition& transition : transitions) {
    if (transition.label.guard == no_letter) continue;
    if (!united.empty() && united.back().target == transition.target) {
      united.back().label = unite(conditions, united.back().label, transition.label);
    } else {
      united.push_back(std::move(transition));
    }
  }
  transitions = std::move(united);
}

}  // namespace trawl::logic
