#pragma once

#include <span>

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// One step of a path into a part, as far as it is known before the process runs.
struct Hop {
  enum class Pick : std::uint8_t {
    all,
    only,      ///< there must be exactly one
    nth,       ///< by a constant position
    filtered,  ///< by any other predicate
    /// Another axis, which may lead anywhere below. It ends a route, and `name` is where it is likely to
    /// lead.
    anywhere,
  };
  QualifiedName name;  ///< "*" for any
  bool is_attribute = false;
  Pick pick = Pick::all;
  std::size_t position = 0;
  bool needs_declaration = false;  ///< it leads nowhere unless a schema has the node

  [[nodiscard]] bool fits(const QualifiedName& other, bool other_is_attribute) const {
    return is_attribute == other_is_attribute && (name.local == "*" || other.local == "*" || name == other);
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
  friend auto operator<=>(const Hop&, const Hop&) = default;
};

/// Stands for a look at an element's name. No attribute is called so.
[[nodiscard]] inline Hop name_hop() {
  return {.name = {"", "name()"}, .is_attribute = true, .needs_declaration = true};
}

using Route = std::vector<Hop>;

/// What is asked of the nodes at the end of a route.
enum class Demand : std::uint8_t {
  presence,  ///< whether there are none, one or more
  first,     ///< the text of the first
  each,      ///< the text of any of them, as in a comparison
  count,
  whole,  ///< all that is in them
};

/// When something happens. Within an activity, `order` counts its copies and messages.
struct Moment {
  std::uint32_t process = 0;
  ActivityId activity = nothing;  ///< `nothing` for any time
  std::uint32_t order = 0;
};

}  // namespace trawl::bpel
