#pragma once

#include <cstdint>
#include <vector>

#include "logic/conditions.hpp"

namespace trawl::logic {

/// The letters on which a transition is outside an acceptance set.
struct Gap {
  std::uint32_t set = 0;
  Condition letters = no_letter;

  friend bool operator==(const Gap&, const Gap&) = default;
};

/// When a transition may be taken, and which acceptance sets hold it then: all but those with a gap at that
/// letter. So n assumptions `[]<>a` make one transition with n gaps, where plain marks would need 2^n.
struct Label {
  Condition guard = every_letter;
  std::vector<Gap> gaps;  ///< by rising set; none is empty or reaches outside the guard

  [[nodiscard]] Condition gap(std::uint32_t set) const;
};

/// The label of two steps taken at once.
[[nodiscard]] Label conjoin(Conditions& conditions, const Label& a, const Label& b);

/// One label for two transitions between the same states. It is in every set that either is in, because a
/// run that comes by for ever can take them in turn.
[[nodiscard]] Label unite(Conditions& conditions, const Label& a, const Label& b);

/// The letters on which `a` may be taken, and is in every set that `b` is in.
[[nodiscard]] Condition at_least_as_good(Conditions& conditions, const Label& a, const Label& b);

void remove_letters(Conditions& conditions, Label& label, Condition letters);

struct Transition {
  std::uint32_t target = 0;
  Label label;
};

/// Leaves one transition to each target, in the order of the targets, and none that cannot be taken.
void unite_parallel(Conditions& conditions, std::vector<Transition>& transitions);

}  // namespace trawl::logic
