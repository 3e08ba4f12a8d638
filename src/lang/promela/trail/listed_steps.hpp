#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lang/promela/trail/spin_cursor.hpp"
#include "model/spin_trail.hpp"

namespace trawl::promela {

struct ListedStep : SpinStep {
  std::uint32_t line = 0;  ///< of the trail
  bool is_merged = false;  ///< the trail only implies it
};

/// What the processes of a trail execute, with merged statements spelled out and without the claim's moves.
/// Positions past the end go round the cycle.
class ListedSteps {
 public:
  /// `table` is without merging. Throws TraceMismatch.
  ListedSteps(const SpinTrail& trail, const SpinTable& table, const Sources& sources);

  [[nodiscard]] std::size_t size() const { return steps_.size(); }
  /// The same for positions that are whole turns of the cycle apart.
  [[nodiscard]] std::size_t index_of(std::size_t position) const;
  [[nodiscard]] std::size_t turns_at(std::size_t position) const;
  /// Null where the processes have no more to do.
  [[nodiscard]] const ListedStep* at(std::size_t position) const;
  /// Whether pan may have stopped here, in the middle of its last merged sequence.
  [[nodiscard]] bool may_end_at(std::size_t position) const;
  /// The position after an edge's statements, if the trail goes on with them. It may end among them.
  [[nodiscard]] std::optional<std::size_t> match(std::size_t position, std::span<const SpinStep> made) const;

 private:
  [[nodiscard]] bool is_endless() const { return loop_ && *loop_ < steps_.size(); }

  std::vector<ListedStep> steps_;
  std::optional<std::size_t> loop_;
};

}  // namespace trawl::promela
