#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/common/memory.hpp"
#include "engine/common/state_id.hpp"

namespace trawl::engine {

/// Where each finished level ends. There may be more levels than memory for them, so they are charged for.
class Levels {
 public:
  explicit Levels(MemoryBudget& budget) : ends_(budget, budget.total()) {}

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  /// This rank's part of a level.
  [[nodiscard]] IdRange ids(std::uint64_t depth) const noexcept {
    return {first_id_ + before(depth).here, first_id_ + before(depth + 1).here};
  }
  /// The states of a level on all ranks.
  [[nodiscard]] std::uint64_t width(std::uint64_t depth) const noexcept {
    return before(depth + 1).everywhere - before(depth).everywhere;
  }
  [[nodiscard]] std::uint64_t states_here() const noexcept { return before(count_).here; }
  [[nodiscard]] std::uint64_t states() const noexcept { return before(count_).everywhere; }
  [[nodiscard]] std::uint64_t depth_of(StateId id) const noexcept {
    const std::span<const End> ends(ends_.data<End>(), count_);
    return static_cast<std::uint64_t>(std::ranges::upper_bound(ends, id - first_id_, {}, &End::here) -
                                      ends.begin());
  }

  [[nodiscard]] bool make_room(std::uint64_t more = 1) {
    return ends_.grow_to((count_ + more) * sizeof(End));
  }
  /// Needs make_room().
  void add(StateId end_here, std::uint64_t width) noexcept {
    ends_.data<End>()[count_] = {end_here, states() + width};
    ++count_;
  }
  /// For a store that has given the ids from 0 another meaning.
  void start_ids_at(StateId first) noexcept { first_id_ = first; }
  void truncate(std::uint64_t count) noexcept { count_ = count; }

 private:
  struct End {
    StateId here = 0;
    std::uint64_t everywhere = 0;
  };
  [[nodiscard]] End before(std::uint64_t depth) const noexcept {
    return depth == 0 ? End{} : ends_.data<End>()[depth - 1];
  }

  Region ends_;
  std::uint64_t count_ = 0;
  StateId first_id_ = 0;
};

}  // namespace trawl::engine
