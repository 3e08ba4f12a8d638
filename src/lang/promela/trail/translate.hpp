#pragma once

#include "lang/promela/run/system.hpp"
#include "lang/promela/trail/spin_table.hpp"
#include "model/spin_trail.hpp"

namespace trawl::promela {

/// A run of a system without reductions, as SPIN would write it. If `property` is one of the model's claims
/// or formulas, SPIN will replay it with that claim present. Throws TraceMismatch.
[[nodiscard]] SpinTrail write_trail(const System& system, const Path& path, const std::string& property,
                                    const Sources& sources);

/// The run that a trail describes. Throws TraceMismatch.
[[nodiscard]] Path read_trail(const System& system, const SpinTrail& trail, const Sources& sources);

}  // namespace trawl::promela
