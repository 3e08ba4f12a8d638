#include "jobs/testgen/coverage.hpp"

#include <unordered_set>

namespace trawl::testgen {
namespace {

/// A set of goals, of which each rank holds a range.
class GoalSet {
 public:
  GoalSet(Context& context, const Goals& goals)
      : exchange_(context.exchange),
        share_(goals.limit / context.work.ranks + 1),
        first_(share_ * context.work.rank),
        is_dense_(goals.limit / most_bits_per_goal <= goals.count) {
    if (is_dense_) bits_ = context.work.array<std::uint64_t>(share_ / 64 + 1);
  }

  /// Collective. Adds `count` goals that `next()` gives, and returns how many of all ranks' were new.
  template <class Next>
  std::uint64_t add(std::size_t count, Next next) {
    std::uint64_t added = 0;
    const auto rank = static_cast<std::size_t>(exchange_.rank());
    engine::scatter<Goal>(
        exchange_, count,
        [&](std::size_t /*index*/, const auto& send) {
          const Goal goal = next();
          send(goal - first_ < share_ ? rank : goal / share_, goal);
        },
        [&](Goal goal) { added += insert(goal) ? 1 : 0; });
    return engine::sum(exchange_, added);
  }

  /// Collective. Those below `limit` that are not in the set, in order.
  std::vector<Goal> missing(Goal limit) {
    std::vector<Goal> own, all;
    for (Goal goal = first_; goal < std::min(limit, first_ + share_); ++goal)
      if (insert(goal)) own.push_back(goal);
    for (const std::vector<Goal>& theirs : engine::gather(exchange_, own))
      all.insert(all.end(), theirs.begin(), theirs.end());
    return all;
  }

 private:
  /// An entry of a hash table takes about as many.
  static constexpr std::uint64_t most_bits_per_goal = 256;

  bool insert(Goal goal) {
    if (!is_dense_) return sparse_.insert(goal).second;
    std::uint64_t& word = bits_[(goal - first_) / 64];
    const std::uint64_t bit = std::uint64_t{1} << (goal - first_) % 64;
    return (std::exchange(word, word | bit) & bit) == 0;
  }

  engine::Exchange& exchange_;
  std::uint64_t share_;
  Goal first_;
  bool is_dense_;
  engine::SideArray<std::uint64_t> bits_;
  std::unordered_set<Goal> sparse_;
};

}  // namespace

suite::Coverage measure_coverage(Context& context, const Goals& goals, const Candidates& tests,
                                 const std::vector<Goal>& silent) {
  std::size_t listed = 0;
  for (const Candidate& test : tests) listed += test.goals.size();
  GoalSet met(context, goals);
  suite::Coverage coverage{goals.count};
  coverage.covered = met.add(listed, [test = tests.begin(), at = std::size_t{0}]() mutable {
    for (; at == test->goals.size(); at = 0) ++test;
    return test->goals[at++];
  });
  coverage.silent = met.add(silent.size(), [goal = silent.begin()]() mutable { return *goal++; });
  if (goals.kind == Goals::Kind::named)
    for (const Goal goal : met.missing(goals.count)) coverage.uncovered.push_back(goals.names[goal]);
  return coverage;
}

}  // namespace trawl::testgen
