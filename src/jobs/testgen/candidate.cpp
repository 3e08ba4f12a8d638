#include "jobs/testgen/candidate.hpp"

#include <queue>
#include <unordered_map>
#include <utility>

namespace trawl::testgen {
namespace {

template <class Value>
void put_list(engine::Packer out, const std::vector<Value>& values) {
  out.put_bytes(std::as_bytes(std::span(values)));
}

template <class Value>
std::vector<Value> list_from(engine::ByteView bytes) {
  std::vector<Value> values(bytes.size() / sizeof(Value));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

void tidy(std::vector<Goal>& goals) {
  std::sort(goals.begin(), goals.end());
  goals.erase(std::unique(goals.begin(), goals.end()), goals.end());
}

void credit(std::vector<Goal>& to, const std::vector<Goal>& goals) {
  to.insert(to.end(), goals.begin(), goals.end());
}

/// A test's standing in the greedy choice; the least is the best.
struct Merit {
  std::uint64_t lack = UINT64_MAX;  ///< the largest number, less its new goals
  std::uint64_t length = 0;
  suite::TestId id;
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
  void add(Job& job, const std::vector<Goal>& goals, std::size_t root, std::int64_t change) {
    const auto mine = std::as_bytes(std::span(goals));
    engine::Bytes bytes(mine.begin(), mine.end());
    job.exchange.broadcast(bytes, static_cast<int>(root));
    for (const Goal goal : list_from<Goal>(bytes))
      if (const auto entry = counts_.find(goal); entry != counts_.end()) entry->second += change;
  }

 private:
  std::unordered_map<Goal, std::int64_t> counts_;
};

}  // namespace

void Candidate::pack(engine::Packer out) const {
  out.put_bytes(iolts::as_state(trace));
  put_list(out, goals);
  out.put(loop);
  put_list(out, run);
  out.put_bytes(iolts::as_state(key));
}

void Candidate::unpack(engine::Unpacker& in) {
  trace = iolts::as_text(in.get_bytes());
  goals = list_from<Goal>(in.get_bytes());
  loop = in.get<decltype(loop)>();
  run = list_from<std::uint32_t>(in.get_bytes());
  key = iolts::as_text(in.get_bytes());
}

suite::TestId Candidate::id(const Alphabet& alphabet) const {
  std::string identities;
  for (std::size_t step = 0; step < alphabet.length(trace); ++step)
    identities += iolts::Symbol::identity(alphabet.bytes(alphabet.at(trace, step)));
  return suite::TestId::of(identities, loop);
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
      credit(merged.back().goals, test->goals);
    else
      merged.push_back(std::move(*test));
  }
  for (Candidate& test : merged) tidy(test.goals);
  tests = std::move(merged);
}

void merge_all(Job& job, Candidates& tests) {
  job.sort_across(
      tests, [](const Candidate& test) { return std::string_view(test.key.empty() ? test.trace : test.key); },
      merge_own);
}

void merge_by_process(Job& job, Candidates& tests, const Alphabet& alphabet) {
  for (Candidate& test : tests) {
    test.key = alphabet.by_process(test.trace);
    append_sortable(test.key, test.loop.value_or(UINT32_MAX), 4);
  }
  merge_all(job, tests);
  for (Candidate& test : tests) {
    test.key.clear();
    test.trace = alphabet.without_actors(test.trace);
  }
}

void keep_shortest(Job& job, Candidates& tests, std::uint64_t most) {
  for (Candidate& test : tests) {
    append_sortable(test.key, test.trace.size());
    test.key += test.trace;
    append_sortable(test.key, test.loop.value_or(UINT32_MAX), 4);
  }
  merge_all(job, tests);
  tests.resize(std::min<std::uint64_t>(tests.size(), most - std::min(most, job.sum_before(tests.size()))));
  for (Candidate& test : tests) test.key.clear();
}

void drop_prefixes(Job& job, Candidates& tests) {
  // In sorted order, a trace that starts any other starts the next. A rank asks the next one that has tests.
  std::vector<std::uint64_t> holders(job.ranks);
  const auto neighbour = [&](bool holds, std::ptrdiff_t direction) {
    std::ranges::fill(holders, 0);
    holders[job.rank] = holds ? 1 : 0;
    job.exchange.all_reduce(holders, engine::Reduce::bit_or);
    std::size_t other = job.rank + static_cast<std::size_t>(direction);
    while (other < job.ranks && holders[other] == 0) other += static_cast<std::size_t>(direction);
    return other;
  };
  const auto send = [&](Candidate parcel, std::size_t to, bool wanted) {
    return job.route(wanted && to < job.ranks ? Candidates{std::move(parcel)} : Candidates{},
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
    credit(inherited, tests[i].goals);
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

void choose_greedily(Job& job, Candidates& tests, const Alphabet& alphabet) {
  CoverCounts counts(tests);
  // A test only ever loses merit, so only the first in the queue needs to be brought up to date.
  std::priority_queue<Merit, std::vector<Merit>, std::greater<>> queue;
  for (std::size_t i = 0; i < tests.size(); ++i)
    queue.push({0, tests[i].trace.size(), tests[i].id(alphabet), i});

  const std::vector<Goal> nothing;
  std::vector<std::pair<std::size_t, std::size_t>> chosen;  // rank and index
  while (job.go_on(true)) {
    while (!queue.empty()) {
      Merit first = queue.top();
      const std::uint64_t lack = UINT64_MAX - counts.covered_at_most(tests[first.index], 0);
      if (std::exchange(first.lack, lack) == lack) break;
      queue.pop();
      queue.push(first);
    }
    const Merit mine = queue.empty() ? Merit{} : queue.top();
    std::vector<Merit> offers;
    for (const engine::Bytes& bytes : job.exchange.all_gather(std::as_bytes(std::span(&mine, 1))))
      offers.push_back(engine::Unpacker(bytes).get<Merit>());
    const auto best = std::min_element(offers.begin(), offers.end());
    if (best->lack == UINT64_MAX) break;
    const auto winner = static_cast<std::size_t>(best - offers.begin());
    chosen.emplace_back(winner, best->index);
    if (winner == job.rank) queue.pop();
    counts.add(job, winner == job.rank ? tests[best->index].goals : nothing, winner, 1);
  }

  Candidates kept;
  for (const auto& [owner, index] : chosen) {
    const bool redundant = owner == job.rank && counts.covered_at_most(tests[index], 1) == 0;
    counts.add(job, redundant ? tests[index].goals : nothing, owner, -1);
    if (owner == job.rank && !redundant) kept.push_back(std::move(tests[index]));
  }
  merge_own(kept);
  tests = std::move(kept);
}

suite::Coverage measure_coverage(Job& job, const Goals& goals, std::vector<Goal> covered,
                                 const std::vector<Goal>& silent) {
  const auto owner = [&](Goal goal) { return scattered(goal) % job.ranks; };
  covered = job.route(std::move(covered), owner);
  tidy(covered);
  std::vector<Goal> only_silent = job.route(silent, owner);
  tidy(only_silent);
  const auto among = [](const std::vector<Goal>& all, Goal goal) {
    return std::binary_search(all.begin(), all.end(), goal);
  };
  std::erase_if(only_silent, [&](Goal goal) { return among(covered, goal); });

  suite::Coverage coverage{goals.count, job.sum(covered.size()), job.sum(only_silent.size())};
  if (!goals.listed) return coverage;
  std::vector<Goal> missed;
  for (Goal goal = 0; goal < goals.count; ++goal)
    if (owner(goal) == job.rank && !among(covered, goal) && !among(only_silent, goal)) missed.push_back(goal);
  std::vector<Goal> all;
  for (const engine::Bytes& bytes : job.exchange.all_gather(std::as_bytes(std::span(missed))))
    credit(all, list_from<Goal>(bytes));
  tidy(all);
  for (const Goal goal : all) coverage.uncovered.push_back(goals.name(goal));
  return coverage;
}

}  // namespace trawl::testgen
