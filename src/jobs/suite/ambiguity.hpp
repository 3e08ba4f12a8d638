#pragma once

#include <cstdint>
#include <optional>

#include "jobs/common/session.hpp"
#include "model/lts/system.hpp"

namespace trawl::suite {

/// Collective. Under Compare::all, a specification with two values for one trace and observation fails
/// against itself. This warns of it, with a shortest such trace, if one lies within `depth` and a modest
/// search.
void warn_of_ambiguity(Session& session, const iolts::System& specification, iolts::Relation relation,
                       std::optional<std::uint64_t> depth);

}  // namespace trawl::suite
