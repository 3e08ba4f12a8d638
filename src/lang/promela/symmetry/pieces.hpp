#pragma once

#include <memory>

#include "lang/promela/symmetry/group.hpp"

namespace trawl::promela::symmetry {

/// Gives the representatives of canonicaliser() wherever no member holds another's index. Null if some byte
/// belongs to two members. It must not outlive the group.
[[nodiscard]] std::unique_ptr<FactoredSymmetry> split_into_pieces(const Group& group);

}  // namespace trawl::promela::symmetry
