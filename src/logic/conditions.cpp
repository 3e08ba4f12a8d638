#include "logic/conditions.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "logic/limits.hpp"

namespace trawl::logic {
namespace {

constexpr std::uint32_t below_all_variables = ~std::uint32_t{0};
constexpr std::size_t first_table_size = 1024;
/// A node is kept for good, so it costs more than a step that only takes time.
constexpr std::size_t work_per_node = 64;

std::size_t hash_of(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
  return (((a * odd + b) * odd + c) * odd) >> 32;
}

}  // namespace

Conditions::Conditions()
    : nodes_{{below_all_variables, no_letter, no_letter}, {below_all_variables, every_letter, every_letter}},
      unique_(first_table_size),
      choices_(first_table_size) {}

void Conditions::spend(std::size_t steps) {
  work_ += steps;
  if (work_ > limit::work) {
    throw InputError(
        "this property needs too large an automaton",
        "check the parts of a conjunction as separate properties, or use fewer nested operators");
  }
}

Condition& Conditions::slot_for(const Node& wanted) {
  for (std::size_t at = hash_of(wanted.variable, wanted.if_false, wanted.if_true);; ++at) {
    Condition& slot = unique_[at & (unique_.size() - 1)];
    if (slot == no_letter || nodes_[slot] == wanted) return slot;
  }
}

Condition Conditions::make(const Node& wanted) {
  if (wanted.if_false == wanted.if_true) return wanted.if_true;
  if (2 * nodes_.size() > unique_.size()) {
    unique_.assign(2 * unique_.size(), no_letter);
    choices_.assign(unique_.size() / 2, {});
    for (Condition known = every_letter + 1; known < nodes_.size(); ++known) slot_for(nodes_[known]) = known;
  }
  Condition& slot = slot_for(wanted);
  if (slot == no_letter) {
    spend(work_per_node);
    slot = static_cast<Condition>(nodes_.size());
    nodes_.push_back(wanted);
  }
  return slot;
}

Conditions::Choice& Conditions::remembered(Condition test, Condition yes, Condition no) {
  return choices_[hash_of(test, yes, no) & (choices_.size() - 1)];
}

Condition Conditions::choose(Condition test, Condition yes, Condition no) {
  if (yes == test) yes = every_letter;
  if (no == test) no = no_letter;
  if (test == every_letter || yes == no) return yes;
  if (test == no_letter) return no;
  if (yes == every_letter && no == no_letter) return test;
  spend(2);
  if (const Choice& known = remembered(test, yes, no);
      known.test == test && known.yes == yes && known.no == no) {
    return known.result;
  }
  const std::uint32_t top = std::min({nodes_[test].variable, nodes_[yes].variable, nodes_[no].variable});
  const auto given = [&](bool value) {
    const auto part = [&](Condition whole) {
      const Node& at = nodes_[whole];
      return at.variable != top ? whole : value ? at.if_true : at.if_false;
    };
    return choose(part(test), part(yes), part(no));
  };
  const Condition result = make({top, given(false), given(true)});
  remembered(test, yes, no) = {test, yes, no, result};
  return result;
}

}  // namespace trawl::logic
