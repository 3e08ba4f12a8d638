#pragma once

#include <cstdint>

namespace trawl::engine {

/// Which cycles are accepting, by the marks on their edges. See ModelTraits.
struct Acceptance {
  std::uint64_t sets = 0;
  /// A Streett pair is one of these marks and the next higher one, its *grant*.
  std::uint64_t requests = 0;

  [[nodiscard]] std::uint64_t all_marks() const { return sets | requests | requests << 1; }
  /// What a cycle with these marks must have.
  [[nodiscard]] std::uint64_t owed(std::uint64_t marks) const { return sets | (marks & requests) << 1; }
  /// Zero if a cycle with these marks is accepting.
  [[nodiscard]] std::uint64_t missing(std::uint64_t marks) const { return owed(marks) & ~marks; }
};

}  // namespace trawl::engine
