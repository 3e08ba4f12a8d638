#pragma once

#include <cstdint>

namespace trawl::engine {

/// A rank numbers its states from 0 in order of arrival, without gaps. The order within a level differs from
/// run to run, so no result may depend on it.
using StateId = std::uint64_t;
inline constexpr StateId no_state = ~StateId{0};

struct IdRange {
  StateId begin = 0;
  StateId end = 0;

  [[nodiscard]] std::uint64_t size() const noexcept { return end - begin; }
  [[nodiscard]] bool empty() const noexcept { return begin == end; }
};

}  // namespace trawl::engine
