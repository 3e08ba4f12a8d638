#pragma once

#include "lang/promela/symmetry/action.hpp"
#include "trawl/successors.hpp"

namespace trawl::promela::symmetry {

/// Picks one state of each orbit, for one thread. Checkpoints hold its choices, so they must not change from
/// version to version.
class Labeller {
 public:
  explicit Labeller(const Action& action);

  // A state has Action::state_size bytes, and slack. The result lasts until the next call, or is `state`.

  [[nodiscard]] const std::byte* canonical(const std::byte* state);
  [[nodiscard]] const std::byte* image(const std::byte* state, const Action::Positions& positions);

 private:
  using Member = Action::Member;
  /// For each member, how many come before it. Those that nothing tells apart so far have the same rank.
  using Ranks = std::array<std::uint8_t, 256>;

  /// A cell that concerns several members: its owners, and the one whose index it holds.
  struct Tie {
    std::array<Member, 3> members;
    std::uint64_t label;
  };

  /// Fills in `hashes_`, `meanings_` and `ties_`.
  void hash_members();
  void add_tie(std::array<Member, 3> members, std::uint64_t label);
  /// Writes `image_`.
  void permute(const Action::Positions& positions);
  /// Fills in `positions_`. Returns whether any member moves.
  bool sort_by_hash();
  /// After sort_by_hash(). Returns whether all ranks differ.
  bool rank_by_hash(Ranks& ranks) const;
  void refine(Ranks& ranks);
  [[nodiscard]] bool are_twins(Member a, Member b);
  /// Returns the depth at which the search goes on.
  std::size_t search(Ranks ranks);
  std::size_t try_leaf(const Ranks& ranks);

  const Action& action_;
  Action::Positions unmoved_{};
  std::array<std::uint8_t, 256> set_starts_{};  ///< by member

  const std::byte* state_ = nullptr;
  std::array<std::uint64_t, 256> hashes_{};
  Action::Positions positions_{};
  std::span<const Action::Cell> cells_;    ///< those that a permutation may change
  std::vector<Action::Meaning> meanings_;  ///< by cell
  std::vector<Tie> ties_;
  std::array<bool, 256> is_tied_{};
  std::vector<Member> path_;
  std::vector<Member> best_path_;
  bool has_best_ = false;
  State image_;
  State best_;
};

}  // namespace trawl::promela::symmetry
