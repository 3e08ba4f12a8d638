#pragma once

#include <string>

#include "jobs/check/context.hpp"

// SPIN's trails, for `check --trail` and `replay`.

namespace trawl {

/// Collective. Throws unless a trail of this model could be written, so that no search is made in vain.
void require_trails(const CheckContext& context);

/// On rank 0. Writes the first counterexample, or else the first scenario, to CheckOptions::trail_file. If
/// there is neither, it writes nothing.
void write_trail(const CheckContext& context);

/// Whether a file that `replay` is given is a trail, and no JSON result.
[[nodiscard]] bool is_trail(const std::string& path, std::string_view text);

/// The run that a trail describes, as a counterexample to the property that it violates. Throws
/// TraceMismatch.
[[nodiscard]] PropertyResult read_trail(const CheckContext& context, const std::string& path,
                                        std::string_view text);

}  // namespace trawl
