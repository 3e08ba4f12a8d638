#include "lang/promela/trail/listed_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/replay.hpp"

namespace trawl::promela {
namespace {

/// SPIN's transitions by their numbers.
class TransitionIndex {
 public:
  struct Entry {
    const SpinTable::Automaton* automaton;
    std::uint32_t target;
    bool is_idle;
  };

  explicit TransitionIndex(const SpinTable& table) {
    std::set<std::uint32_t> options;
    for (const auto& [number, automaton] : table.automata())
      for (const auto& [state, contents] : automaton.states) {
        const SpinTable::Offers offers = automaton.offers(state);
        for (const SpinTable::Transition& transition : offers.own) {
          entries_[transition.id] = {&automaton, transition.target, transition.is_idle};
          if (offers.own.size() > 1) options.insert(transition.id);
        }
        for (const SpinTable::Transition& transition : offers.escapes) options.insert(transition.id);
      }
    for (auto& [id, entry] : entries_) entry.is_idle = entry.is_idle && !options.contains(id);
  }

  [[nodiscard]] const Entry& at(const SpinTrail::Entry& entry) const {
    const auto found = entries_.find(entry.transition);
    if (found == entries_.end())
      throw TraceMismatch(fmt::format("line {} names a statement that the model does not have", entry.line));
    return found->second;
  }

 private:
  std::map<std::uint32_t, Entry> entries_;
};

/// Appends the statements that follow in a merged sequence, from state `from` until SPIN is at `to`.
void add_merged(const SpinTable::Automaton& automaton, std::uint32_t from, std::uint32_t to,
                std::vector<ListedStep>& steps) {
  const auto first_statements = [&](std::uint32_t state) {
    SpinTable::Offers offers = automaton.offers(state);
    for (std::size_t i = 0; i < automaton.states.size() && offers.is_idle(); ++i)
      offers = automaton.offers(offers.own.front().target);
    return offers.own.empty() ? none : offers.own.front().id;
  };
  const std::uint32_t goal = first_statements(to);
  for (std::size_t i = 0; i < automaton.states.size() && from != to; ++i) {
    const SpinTable::Offers offers = automaton.offers(from);
    if (offers.own.size() != 1 || offers.own.front().id == goal) return;
    const ListedStep before = steps.back();
    steps.push_back({{before.pid, offers.own.front().id, offers.is_idle()}, before.line, true});
    from = offers.own.front().target;
  }
}

}  // namespace

ListedSteps::ListedSteps(const SpinTrail& trail, const SpinTable& table, const Sources& sources) {
  const TransitionIndex plain(table);
  std::optional<SpinTable> merged_table;
  std::optional<TransitionIndex> merged;
  if (trail.is_merged) merged.emplace(merged_table.emplace(sources, SpinTable::Merging::on));
  for (std::size_t i = 0; i <= trail.entries.size(); ++i) {
    if (trail.loop == i) loop_ = steps_.size();
    if (i == trail.entries.size()) break;
    const SpinTrail::Entry& entry = trail.entries[i];
    if (trail.claim && entry.pid == 0) continue;
    const TransitionIndex::Entry& found = plain.at(entry);
    steps_.push_back({{entry.pid - (trail.claim ? 1 : 0), entry.transition, found.is_idle}, entry.line});
    if (merged) add_merged(*found.automaton, found.target, merged->at(entry).target, steps_);
  }
}

std::size_t ListedSteps::index_of(std::size_t position) const {
  if (position < steps_.size() || !is_endless()) return position;
  return *loop_ + (position - *loop_) % (steps_.size() - *loop_);
}

std::size_t ListedSteps::turns_at(std::size_t position) const {
  return is_endless() && position > *loop_ ? (position - *loop_) / (steps_.size() - *loop_) : 0;
}

const ListedStep* ListedSteps::at(std::size_t position) const {
  return index_of(position) < steps_.size() ? &steps_[index_of(position)] : nullptr;
}

bool ListedSteps::may_end_at(std::size_t position) const {
  return !loop_ && std::ranges::all_of(std::span(steps_).subspan(position), &ListedStep::is_merged);
}

std::optional<std::size_t> ListedSteps::match(std::size_t position, std::span<const SpinStep> made) const {
  const std::size_t start = position;
  for (const SpinStep& step : made) {
    // Within an edge, SPIN may have jumps that we lack.
    const auto is_in_the_way = [&] {
      const ListedStep* const listed = at(position);
      return listed != nullptr && listed->is_idle &&
             std::ranges::count(made, listed->pid, &SpinStep::pid) > 0;
    };
    for (std::size_t i = 0; !step.is_idle && position > start && i < steps_.size() && is_in_the_way(); ++i)
      ++position;
    const ListedStep* const listed = at(position);
    if (listed == nullptr) break;
    if (listed->pid == step.pid && listed->transition == step.transition) {
      ++position;
    } else if (!step.is_idle) {
      return std::nullopt;
    }
  }
  return position;
}

}  // namespace trawl::promela
