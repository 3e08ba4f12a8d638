#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trawl::iolts {

/// What a Graphviz file says beside its looks.
struct DotGraph {
  struct Node {
    std::string name;
    bool is_invisible = false;  ///< such as the tail of the arrow that marks an initial state
    std::optional<std::uint32_t> marked_initial_at;  ///< the line of its `initial=true`
  };
  struct Arrow {
    std::uint32_t from = 0, to = 0;
    std::uint32_t line = 0;
    /// The lines of its label, without escapes and markup. Of a table, its rows.
    std::vector<std::string> label;
  };
  std::vector<Node> nodes;  ///< in the order of their first mention
  std::vector<Arrow> arrows;
};

/// Reads one `digraph`. Throws InputError.
[[nodiscard]] DotGraph read_dot(const std::string& file, std::string_view text);

}  // namespace trawl::iolts
