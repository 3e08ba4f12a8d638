#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace trawl::testgen {

using Goal = std::uint64_t;

/// What the tests were made for.
struct Goals {
  enum class Kind : std::uint8_t {
    none,
    nodes,  ///< a goal is a Node
    edges,  ///< a goal is an EdgeId
    named,  ///< a goal is a place in `names`, and some may be out of reach
  };
  Kind kind = Kind::none;
  std::uint64_t count = 0;
  /// No goal is as large.
  std::uint64_t limit = 0;
  std::uint32_t choice_bits = 0;
  std::vector<std::string> names;

  [[nodiscard]] static Goals named(std::vector<std::string> all) {
    return {Kind::named, all.size(), all.size(), 0, std::move(all)};
  }
  /// Each as a comma and a JSON string.
  void append_names(std::string& out, std::span<const Goal> goals) const;

  static auto fields(auto& self) {
    return std::tie(self.kind, self.count, self.limit, self.choice_bits, self.names);
  }
};

/// Sorts them, and drops repeats.
void tidy(std::vector<Goal>& goals);

}  // namespace trawl::testgen
