#include "jobs/testgen/coverage.hpp"

#include <bit>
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
    if (!is_dense_) return;
    bits_ = context.work.array<std::uint64_t>(share_ / 64 + 1);
    team_ = context.work.team();
  }

  /// Collective. Returns how many goals of all ranks' lists were new.
  std::uint64_t add(const std::vector<std::span<const Goal>>& lists) {
    // Pieces even out the threads' shares, and keep a round of messages small.
    constexpr std::size_t goals_per_piece = 256;
    std::vector<std::span<const Goal>> pieces;
    for (const std::span<const Goal> list : lists)
      for (std::size_t at = 0; at < list.size(); at += goals_per_piece)
        pieces.push_back(list.subspan(at, std::min(goals_per_piece, list.size() - at)));
    const std::uint64_t before = size();
    const auto rank = static_cast<std::size_t>(exchange_.rank());
    engine::scatter<Goal>(
        exchange_, team_, pieces.size(),
        [&](std::size_t index, const auto& send) {
          for (const Goal goal : pieces[index]) send(goal - first_ < share_ ? rank : goal / share_, goal);
        },
        [&](Goal goal) { insert(goal); });
    return engine::sum(exchange_, size() - before);
  }

  /// Collective. Those below `limit` that are not in the set, in order.
  std::vector<Goal> missing(Goal limit) {
    std::vector<Goal> own, all;
    for (Goal goal = first_; goal < std::min(limit, first_ + share_); ++goal)
      if (!contains(goal)) own.push_back(goal);
    for (const std::vector<Goal>& theirs : engine::gather(exchange_, own))
      all.insert(all.end(), theirs.begin(), theirs.end());
    return all;
  }

 private:
  /// An entry of a hash table takes about as many.
  static constexpr std::uint64_t most_bits_per_goal = 256;

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t count = sparse_.size();
    for (const std::uint64_t word : bits_.values()) count += static_cast<unsigned>(std::popcount(word));
    return count;
  }

  [[nodiscard]] bool contains(Goal goal) const {
    return is_dense_ ? (bits_[(goal - first_) / 64] >> (goal - first_) % 64 & 1) != 0
                     : sparse_.contains(goal);
  }

  void insert(Goal goal) {
    if (is_dense_)
      team_.set_bits(bits_[(goal - first_) / 64], std::uint64_t{1} << (goal - first_) % 64);
    else
      sparse_.insert(goal);
  }

  engine::Exchange& exchange_;
  engine::Team team_;  ///< one thread, unless the set is dense
  std::uint64_t share_;
  Goal first_;
  bool is_dense_;
  engine::SideArray<std::uint64_t> bits_;
  std::unordered_set<Goal> sparse_;
};

}  // namespace

suite::Coverage measure_coverage(Context& context, const Goals& goals, const Candidates& tests,
                                 const std::vector<std::vector<Goal>>& silent) {
  std::vector<std::span<const Goal>> lists;
  for (const Candidate& test : tests) lists.emplace_back(test.goals);
  GoalSet met(context, goals);
  suite::Coverage coverage{goals.count};
  coverage.covered = met.add(lists);
  coverage.silent = met.add({silent.begin(), silent.end()});
  if (goals.kind == Goals::Kind::named)
    for (const Goal goal : met.missing(goals.count)) coverage.uncovered.push_back(goals.names[goal]);
  return coverage;
}

}  // namespace trawl::testgen
