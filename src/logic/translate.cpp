// A tableau in the manner of Couvreur (1999). A state is a set of obligations. Expanding one tells what the
// present letter must satisfy and what is left for the next; putting off `a U b` leaves that formula's
// acceptance set, so that no run can put it off for ever. A choice that leaves more to do than another is
// dropped on the letters they share (Gastin and Oddoux 2001), which keeps the automaton nearly deterministic.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/diagnostic.hpp"
#include "logic/automaton.hpp"
#include "logic/limits.hpp"
#include "logic/normal_form.hpp"

namespace trawl::logic {
namespace {

constexpr std::size_t work_per_choice = 40;
/// Pruning compares all pairs of choices.
constexpr std::size_t most_pruned_choices = 1024;

class Tableau {
 public:
  explicit Tableau(Automaton& automaton)
      : automaton_(automaton), conditions_(automaton.conditions), formulas_(conditions_, automaton.atoms) {}

  void build(const Formula& formula) {
    std::vector<std::uint32_t> pending{essentials(obligations_of(formulas_.add(formula)))};
    std::map<std::uint32_t, std::uint32_t> state_of{{pending[0], 0}};
    for (std::size_t state = 0; state < pending.size(); ++state) {
      Choices choices = expand_all(pending[state]);
      for (Transition& choice : choices) {
        const auto [entry, is_new] = state_of.try_emplace(essentials(choice.target), pending.size());
        if (is_new) pending.push_back(entry->first);
        choice.target = entry->second;
      }
      if (pending.size() > limit::states) {
        throw InputError(fmt::format("this formula needs an automaton of more than {} states", limit::states),
                         "check the parts of a conjunction as separate properties");
      }
      automaton_.states.push_back(std::move(choices));
    }
  }

 private:
  using Id = NormalForm::Id;
  using Kind = NormalForm::Kind;
  /// Sorted, and with each `a V b` also b. So `[]<>a` is one state, whether or not `<>a` was put off.
  using Obligations = std::vector<Id>;
  /// A target is an index into sets_. An acceptance set is named by the Id of its `until`.
  using Choices = std::vector<Transition>;

  std::uint32_t number(Obligations obligations) {
    conditions_.spend(work_per_choice + obligations.size());
    const auto [entry, is_new] = numbers_.try_emplace(std::move(obligations), sets_.size());
    if (is_new) sets_.push_back(&entry->first);
    return entry->second;
  }

  /// Adds the formula's conjuncts, and all that expanding them expands in any case.
  void collect(Id id, Obligations& found) {
    conditions_.spend(1);
    const NormalForm::Node& node = formulas_[id];
    if (node.kind == Kind::all) {
      for (const Id operand : node.operands) collect(operand, found);
    } else if (id != NormalForm::truth) {
      found.push_back(id);
      if (node.kind == Kind::release) collect(node.operands[1], found);
    }
  }

  std::uint32_t obligations_of(Id id) {
    Obligations found;
    collect(id, found);
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return number(std::move(found));
  }

  /// Drops what a smaller obligation implies. A larger one would not do: it may be `[] X <>a`, which holds
  /// only because `<>a` is checked.
  std::uint32_t essentials(std::uint32_t set) {
    if (const auto known = essentials_.find(set); known != essentials_.end()) return known->second;
    Obligations kept;
    for (const Id id : *sets_[set]) {
      if (std::ranges::none_of(kept, [&](Id smaller) { return formulas_.implies(smaller, id); }))
        kept.push_back(id);
    }
    return essentials_[set] = number(std::move(kept));
  }

  void prune(Choices& choices) {
    unite_parallel(conditions_, choices);
    if (choices.size() > most_pruned_choices) return;
    conditions_.spend(choices.size() * choices.size());
    for (Transition& worse : choices) {
      const Obligations& more = *sets_[worse.target];
      for (const Transition& better : choices) {
        const Obligations& fewer = *sets_[better.target];
        if (worse.label.guard != no_letter && fewer.size() < more.size() &&
            std::ranges::includes(more, fewer)) {
          remove_letters(conditions_, worse.label, at_least_as_good(conditions_, better.label, worse.label));
        }
      }
    }
    std::erase_if(choices, [](const Transition& choice) { return choice.label.guard == no_letter; });
  }

  Choices both(const Choices& first, const Choices& second) {
    Choices choices;
    conditions_.spend(first.size() * second.size());
    for (const Transition& a : first) {
      for (const Transition& b : second) {
        Label label = conjoin(conditions_, a.label, b.label);
        if (label.guard == no_letter) continue;
        Obligations left;
        std::ranges::set_union(*sets_[a.target], *sets_[b.target], std::back_inserter(left));
        choices.push_back({number(std::move(left)), std::move(label)});
      }
    }
    prune(choices);
    return choices;
  }

  Choices either(Choices choices, const Choices& others) {
    choices.insert(choices.end(), others.begin(), others.end());
    prune(choices);
    return choices;
  }

  Choices expand_anew(Id id) {
    const NormalForm::Node& node = formulas_[id];
    Choices choices;
    switch (node.kind) {
      case Kind::condition:
        if (id != NormalForm::falsity) choices.push_back({number({}), {node.condition}});
        break;
      case Kind::all:
        choices = expand_all(obligations_of(id));
        break;
      case Kind::any:
        for (const Id operand : node.operands) {
          const Choices& more = expand(operand);
          choices.insert(choices.end(), more.begin(), more.end());
        }
        prune(choices);
        break;
      case Kind::next:
        choices.push_back({obligations_of(node.operands[0])});
        break;
      case Kind::until:
        choices.push_back({obligations_of(id), {every_letter, {{id, every_letter}}}});
        choices = both(choices, expand(node.operands[0]));
        choices = either(std::move(choices), expand(node.operands[1]));
        break;
      case Kind::release:
        choices.push_back({obligations_of(id)});
        choices = either(std::move(choices), expand(node.operands[0]));
        choices = both(choices, expand(node.operands[1]));
        break;
    }
    return choices;
  }

  const Choices& expand(Id id) {
    if (const auto known = expansions_.find(id); known != expansions_.end()) return known->second;
    return expansions_.emplace(id, expand_anew(id)).first->second;
  }

  Choices expand_all(std::uint32_t set) {
    Obligations included;
    for (const Id id : *sets_[set]) {
      if (formulas_[id].kind == Kind::release) {
        const Obligations& parts = *sets_[obligations_of(formulas_[id].operands[1])];
        included.insert(included.end(), parts.begin(), parts.end());
      }
    }
    std::ranges::sort(included);
    Choices choices{{number({})}};
    for (const Id id : *sets_[set]) {
      if (!std::ranges::binary_search(included, id)) choices = both(choices, expand(id));
    }
    return choices;
  }

  Automaton& automaton_;
  Conditions& conditions_;
  NormalForm formulas_;
  std::map<Obligations, std::uint32_t> numbers_;
  std::vector<const Obligations*> sets_;
  std::map<std::uint32_t, std::uint32_t> essentials_;
  std::map<Id, Choices> expansions_;
};

}  // namespace

Automaton translate(const Formula& formula) {
  Automaton automaton{.atoms = atoms_of(formula)};
  if (automaton.atoms.size() > limit::atoms) {
    throw InputError(fmt::format("this formula has {} different conditions, and the limit is {}",
                                 automaton.atoms.size(), limit::atoms));
  }
  Tableau(automaton).build(formula);
  simplify(automaton);
  return automaton;
}

}  // namespace trawl::logic
