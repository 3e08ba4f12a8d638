#include "jobs/testgen/candidate.hpp"

#include <queue>
#include <unordered_map>
#include <utility>

namespace trawl::testgen {
namespace {

/// Repeats are dropped only when the list is full, which costs a constant time for each goal.
void credit(std::vector<Goal>& to, std::vector<Goal> goals) {
  if (to.size() < goals.size()) to.swap(goals);
  if (to.size() + goals.size() > to.capacity()) {
    tidy(to);
    to.reserve(to.size() + to.size() / 2 + goals.size());
  }
  to.insert(to.end(), goals.begin(), goals.end());
}

/// A test's standing in the greedy choice; the least is the best.
struct Merit {
  std::uint64_t lack = UINT64_MAX;  ///< the largest number, less its new goals
  std::uint64_t length = 0;
  suite::TestId id;
  std::uint64_t rank = 0;
  std::uint64_t index = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
  friend auto operator<=>(const Merit&, const Merit&) = default;
};

/// How many chosen tests cover each goal that one of this rank's tests has.
class CoverCounts {
 public:
  explicit CoverCounts(const Candidates& tests) {
    for (const Candidate& test : tests)
      for (const Goal goal : test.goals) counts_[goal] = 0;
  }

  [[nodiscard]] std::uint64_t covered_at_most(const Candidate& test, std::int64_t times) const {
    return static_cast<std::uint64_t>(
        std::ranges::count_if(test.goals, [&](Goal goal) { return counts_.at(goal) <= times; }));
  }

  /// Collective. `goals` are those of rank `root`.
  void add(Context& context, std::vector<Goal> goals, std::size_t root, std::int64_t change) {
    engine::broadcast(context.exchange, goals, static_cast<int>(root));
    for (const Goal goal : goals)
      if (const auto entry = counts_.find(goal); entry != counts_.end()) entry->second += change;
  }

 private:
  std::unordered_map<Goal, std::int64_t> counts_;
};

}  // namespace

suite::TestId Candidate::id(const Alphabet& alphabet) const {
  constexpr std::size_t steps_per_piece = 1 << 10;
  std::string piece;
  return suite::TestId::of_pieces(
      [&, step = std::size_t{0}, length = alphabet.length(trace)]() mutable -> std::string_view {
        const std::size_t begin = std::exchange(step, std::min(length, step + steps_per_piece));
        piece.clear();
        alphabet.spell(piece, alphabet.identities(), trace, begin, step);
        return piece;
      },
      loop);
}

void merge_own(Candidates& tests) {
  std::vector<Candidate*> order;
  for (Candidate& test : tests) order.push_back(&test);
  std::sort(order.begin(), order.end(), [](const Candidate* a, const Candidate* b) {
    if (const int keys = a->key.compare(b->key); keys != 0) return keys < 0;
    if (const int traces = a->trace.compare(b->trace); traces != 0) return traces < 0;
    if (a->loop != b->loop) return a->loop < b->loop;
    return a->run.size() != b->run.size() ? a->run.size() < b->run.size() : a->run < b->run;
  });
  Candidates merged;
  for (Candidate* const test : order) {
    const Candidate* const last = merged.empty() ? nullptr : &merged.back();
    if (last != nullptr && last->key == test->key &&
        (!test->key.empty() || (last->trace == test->trace && last->loop == test->loop)))
      credit(merged.back().goals, std::move(test->goals));
    else
      merged.push_back(std::move(*test));
  }
  tests = std::move(merged);
}

void merge_all(Context& context, Candidates& tests) {
  const auto key_of = [](const Candidate& test) {
    return std::string_view(test.key.empty() ? test.trace : test.key);
  };
  const engine::KeyRanges ranges(
      context.exchange, tests.size(), [&](std::size_t i) { return std::string(key_of(tests[i])); },
      [&](std::size_t i) { return tests[i].trace.size() + tests[i].goals.size(); });
  tests = engine::route(context.exchange, std::move(tests),
                        [&](const Candidate& test) { return ranges.owner(key_of(test)); });
  merge_own(tests);
  context.work.team().for_shares(tests.size(), [&](std::size_t /*share*/, engine::IdRange own) {
    for (std::size_t i = own.begin; i < own.end; ++i) tidy(tests[i].goals);
  });
}

void merge_by_process(Context& context, Candidates& tests, const Alphabet& alphabet) {
  for (Candidate& test : tests) {
    test.key = alphabet.by_process(test.trace);
    append_sortable(test.key, test.loop.value_or(UINT32_MAX), 4);
  }
  merge_all(context, tests);
  for (Candidate& test : tests) {
    test.key.clear();
    test.trace = alphabet.without_actors(test.trace);
  }
}

void keep_shortest(Context& context, Candidates& tests, std::uint64_t most) {
  for (Candidate& test : tests) {
    append_sortable(test.key, test.trace.size());
    test.key += test.trace;
    append_sortable(test.key, test.loop.value_or(UINT32_MAX), 4);
  }
  merge_all(context, tests);
  tests.resize(std::min<std::uint64_t>(
      tests.size(), most - std::min(most, engine::sum_before(context.exchange, tests.size()))));
  for (Candidate& test : tests) test.key.clear();
}

void drop_prefixes(Context& context, Candidates& tests) {
  // In sorted order, a trace that starts any other starts the next. A rank asks the next one that has tests.
  std::vector<std::uint64_t> holders(context.work.ranks);
  const auto neighbour = [&](bool holds, std::ptrdiff_t direction) {
    std::ranges::fill(holders, 0);
    holders[context.work.rank] = holds ? 1 : 0;
    context.exchange.all_reduce(holders, engine::Reduce::bit_or);
    std::size_t other = context.work.rank + static_cast<std::size_t>(direction);
    while (other < context.work.ranks && holders[other] == 0) other += static_cast<std::size_t>(direction);
    return other;
  };
  const auto send = [&](Candidate parcel, std::size_t to, bool wanted) {
    return engine::route(context.exchange,
                         wanted && to < context.work.ranks ? Candidates{std::move(parcel)} : Candidates{},
                         [to](const Candidate&) { return to; });
  };
  const Candidates following =
      send({tests.empty() ? "" : tests.front().trace}, neighbour(!tests.empty(), -1), !tests.empty());

  Candidates kept;
  std::vector<Goal> inherited;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const Candidate* const next = i + 1 < tests.size() ? &tests[i + 1]
                                  : following.empty()  ? nullptr
                                                       : &following.front();
    credit(inherited, std::move(tests[i].goals));
    if (next != nullptr && !tests[i].loop && next->trace.starts_with(tests[i].trace)) continue;
    tidy(inherited);
    tests[i].goals = std::exchange(inherited, {});
    kept.push_back(std::move(tests[i]));
  }
  for (const Candidate& parcel : send({.goals = inherited}, neighbour(!kept.empty(), 1), !inherited.empty()))
    credit(kept.front().goals, parcel.goals);
  if (!kept.empty()) tidy(kept.front().goals);
  tests = std::move(kept);
}

void choose_greedily(Context& context, Candidates& tests, const Alphabet& alphabet) {
  CoverCounts counts(tests);
  // A test only ever loses merit, so only the first in the queue needs to be brought up to date.
  std::priority_queue<Merit, std::vector<Merit>, std::greater<>> queue;
  for (std::size_t i = 0; i < tests.size(); ++i)
    queue.push({0, tests[i].trace.size(), tests[i].id(alphabet), context.work.rank, i});

  const std::vector<Goal> nothing;
  std::vector<std::pair<std::size_t, std::size_t>> chosen;  // rank and index
  while (context.work.go_on(true)) {
    while (!queue.empty()) {
      Merit first = queue.top();
      const std::uint64_t lack = UINT64_MAX - counts.covered_at_most(tests[first.index], 0);
      if (std::exchange(first.lack, lack) == lack) break;
      queue.pop();
      queue.push(first);
    }
    const Merit best = *engine::least(context.exchange, std::optional(queue.empty() ? Merit{} : queue.top()));
    if (best.lack == UINT64_MAX) break;
    chosen.emplace_back(best.rank, best.index);
    if (best.rank == context.work.rank) queue.pop();
    counts.add(context, best.rank == context.work.rank ? tests[best.index].goals : nothing, best.rank, 1);
  }

  Candidates kept;
  for (const auto& [owner, index] : chosen) {
    const bool redundant = owner == context.work.rank && counts.covered_at_most(tests[index], 1) == 0;
    counts.add(context, redundant ? tests[index].goals : nothing, owner, -1);
    if (owner == context.work.rank && !redundant) kept.push_back(std::move(tests[index]));
  }
  merge_own(kept);
  tests = std::move(kept);
}

void number_tests(Context& context, Candidates& tests, const Alphabet& alphabet, bool by_id) {
  if (by_id) {
    for (Candidate& test : tests) {
      const suite::TestId id = test.id(alphabet);
      append_sortable(test.key, id.high);
      append_sortable(test.key, id.low);
    }
    merge_all(context, tests);
  }
  for (std::uint64_t number = engine::sum_before(context.exchange, tests.size()); Candidate & test : tests) {
    test.key.clear();
    test.number = number++;
  }
}

}  // namespace trawl::testgen
