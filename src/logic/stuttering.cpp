// A language ignores stuttering exactly if each letter a is equivalent to aa in its syntactic congruence
// (Arnold 1985): x a y z^ω and x aa y z^ω are accepted alike, and so are x (a y)^ω and x (aa y)^ω. Those are
// finitely many cases, since a word matters only by its profile: between which states it can take the
// automaton, and through which sets (Büchi 1962). Unlike the tests of Michaud and Duret-Lutz (2015), this
// needs no complement, and so no formula from which the automaton was made.

#include "logic/stuttering.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "base/diagnostic.hpp"

namespace trawl::logic {
namespace {

/// A bit for each state.
using States = std::uint64_t;
constexpr std::size_t most_states = 64;
/// Operations on one States: a tenth of a second, and so at most tens of megabytes.
constexpr std::size_t most_work = 40'000'000;
constexpr std::size_t work_per_kept_row = 8;

struct TooLarge {};

constexpr States only(std::size_t state) { return States{1} << state; }

class StutterTest {
 public:
  explicit StutterTest(Automaton& automaton)
      : automaton_(automaton), size_(automaton.states.size()), layers_(automaton.sets + 1) {}

  bool passes() {
    find_letters();
    if (std::ranges::all_of(letters_, [&](const Profile& a) { return joined(a, a) == a; })) return true;
    prefixes_ = closure({only(0)}, [&](const Profile& a, States from) { return after(a, 0, from); });
    if (!survives_repeating(~States{0} >> (most_states - size_))) return false;
    if (automaton_.sink && !survives_repeating(only(*automaton_.sink))) return false;

    std::set<States> periods;
    if (!periods_agree(periods)) return false;
    for (const States rest : suffixes(std::move(periods)))
      for (const Profile& a : letters_)
        if (!alike(before(a, rest), before(a, before(a, rest)))) return false;
    return true;
  }

 private:
  /// Row p of layer 0 holds the states to which the word can lead from p. Layer i + 1 holds those to which it
  /// can by way of set i. A run that comes by for ever can take such ways in turn.
  using Profile = std::vector<States>;

  void spend(std::size_t work) {
    if ((work_ += work) > most_work) throw TooLarge{};
  }

  /// One profile for each class of letters that the labels tell apart.
  void find_letters() {
    Conditions& conditions = automaton_.conditions;
    std::vector<std::pair<Condition, Profile>> classes{{every_letter, Profile(layers_ * size_)}};
    const auto add = [&](Condition letters, std::size_t row, std::uint32_t target) {
      for (std::size_t i = classes.size(); i-- > 0;) {
        spend(work_per_kept_row);
        const Condition inside = conditions.both(classes[i].first, letters);
        if (inside == no_letter) continue;
        if (inside != classes[i].first) {
          spend(work_per_kept_row * layers_ * size_);
          classes.emplace_back(conditions.without(classes[i].first, letters), Profile(classes[i].second));
          classes[i].first = inside;
        }
        classes[i].second[row] |= only(target);
      }
    };
    for (std::size_t state = 0; state < size_; ++state) {
      for (const auto& [target, label] : automaton_.states[state]) {
        add(label.guard, state, target);
        for (std::uint32_t set = 0; set < automaton_.sets; ++set)
          add(conditions.without(label.guard, label.gap(set)), (set + 1) * size_ + state, target);
      }
    }
    for (auto& [letters, profile] : classes) letters_.insert(std::move(profile));
  }

  States after(const Profile& word, std::size_t layer, States from) {
    spend(1 + static_cast<std::size_t>(std::popcount(from)));
    States to = 0;
    for (; from != 0; from &= from - 1)
      to |= word[layer * size_ + static_cast<std::size_t>(std::countr_zero(from))];
    return to;
  }

  States before(const Profile& word, States to) {
    spend(size_);
    States from = 0;
    for (std::size_t state = 0; state < size_; ++state) from |= (word[state] & to) != 0 ? only(state) : 0;
    return from;
  }

  Profile joined(const Profile& first, const Profile& second) {
    Profile word(first.size());
    for (std::size_t row = 0; row < word.size(); ++row) {
      word[row] = after(second, 0, first[row]);
      if (row >= size_) word[row] |= after(second, row / size_, first[row % size_]);
    }
    return word;
  }

  template <class Step>
  std::set<States> closure(std::set<States> found, const Step& step) {
    for (std::vector<States> pending(found.begin(), found.end()); !pending.empty();) {
      const States known = pending.back();
      pending.pop_back();
      for (const Profile& a : letters_) {
        spend(4 * work_per_kept_row);
        if (const States next = step(a, known); found.insert(next).second) pending.push_back(next);
      }
    }
    return found;
  }

  /// For each word and each of `ends`, the states from which the word can lead there.
  std::set<States> suffixes(std::set<States> ends) {
    return closure(std::move(ends), [&](const Profile& a, States to) { return before(a, to); });
  }

  /// Whether each prefix that can lead into `first` can lead into `second`.
  bool implies(States first, States second) {
    if ((first & ~second) == 0) return true;
    spend(prefixes_.size());
    return std::ranges::all_of(prefixes_, [&](States at) { return (at & first) == 0 || (at & second) != 0; });
  }
  bool alike(States first, States second) { return implies(first, second) && implies(second, first); }

  bool survives_repeating(States end) {
    for (const States rest : suffixes({end}))
      for (const Profile& a : letters_)
        if (!implies(before(a, rest), before(a, before(a, rest)))) return false;
    return true;
  }

  /// The states from which the word, repeated for ever, is accepted.
  States accepting_for_ever(const Profile& word) {
    spend(2 * size_ * size_);
    Profile far(word.begin(), word.begin() + static_cast<std::ptrdiff_t>(size_));
    for (std::size_t via = 0; via < size_; ++via)
      for (States& row : far) row |= (row & only(via)) != 0 ? far[via] : 0;
    States recurring = 0;
    for (std::size_t state = 0; state < size_; ++state) {
      if ((far[state] & only(state)) == 0) continue;
      const States component = far[state] & before(far, only(state));
      bool has_all_sets = true;
      for (std::size_t layer = 1; layer < layers_; ++layer)
        has_all_sets = has_all_sets && (after(word, layer, component) & component) != 0;
      if (has_all_sets) recurring |= component;
    }
    return before(far, recurring);
  }

  /// Visits every profile. Gathers in `periods` what accepting_for_ever() gives for them.
  bool periods_agree(std::set<States>& periods) {
    using Known = std::map<Profile, States>;
    Known known;
    std::vector<Known::iterator> order;
    const auto meet = [&](Profile word) {
      spend(word.size());
      const auto [entry, is_new] = known.try_emplace(std::move(word));
      if (is_new) {
        spend(work_per_kept_row * entry->first.size());
        periods.insert(entry->second = accepting_for_ever(entry->first));
        order.push_back(entry);
      }
      return entry;
    };
    for (const Profile& a : letters_) meet(a);
    for (std::size_t next = 0; next < order.size(); ++next) {
      for (const Profile& a : letters_) {
        const auto once = meet(joined(a, order[next]->first));
        if (!alike(once->second, meet(joined(a, once->first))->second)) return false;
      }
    }
    return true;
  }

  Automaton& automaton_;
  const std::size_t size_;
  const std::size_t layers_;
  std::set<Profile> letters_;
  /// For each word, the states to which it can lead from the initial one.
  std::set<States> prefixes_;
  std::size_t work_ = 0;
};

}  // namespace

Stuttering stuttering_of(Automaton automaton) {
  if (automaton.states.size() > most_states) return Stuttering::too_large;
  try {
    return StutterTest(automaton).passes() ? Stuttering::ignored : Stuttering::noticed;
  } catch (const TooLarge&) {
    return Stuttering::too_large;
  } catch (const InputError&) {
    // The conditions have used up their own allowance.
    return Stuttering::too_large;
  }
}

}  // namespace trawl::logic
