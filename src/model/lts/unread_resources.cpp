#include "model/lts/unread_resources.hpp"

namespace trawl::iolts {
namespace {

void mark_read(const Expression& expression, std::vector<bool>& is_read) {
  if (expression.op == Expression::Op::resource) is_read[expression.index] = true;
  for (const Expression& operand : expression.operands) mark_read(operand, is_read);
}

}  // namespace

Automaton without_unread_resources(Automaton automaton) {
  std::vector<bool> is_read(automaton.resources.size());
  std::vector<Basket*> changes;
  for (Automaton::Terms& terms : automaton.terms) {
    if (terms.guard) mark_read(*terms.guard, is_read);
    changes.push_back(&terms.change);
  }
  for (Exchange& exchange : automaton.menu) changes.push_back(&exchange.change);
  // The utility decides which exchanges are made, and a cost can be more than there is.
  if (!automaton.menu.empty())
    for (const Automaton::Utility& utility : automaton.utilities) mark_read(utility.expression, is_read);
  for (const Basket* const change : changes)
    for (std::size_t i = 0; i < change->size(); ++i)
      if ((*change)[i] < Rational()) is_read[i] = true;

  for (Basket* const change : changes)
    for (std::size_t i = 0; i < change->size(); ++i)
      if (!is_read[i]) (*change)[i] = Rational();
  return automaton;
}

}  // namespace trawl::iolts
