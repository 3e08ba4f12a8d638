#pragma once

#include <span>
#include <string>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// The system as one C file: its stepping if the request asks for native code, and its embedded C. Apart
/// from that, the file includes no header and holds no text of the user's.
[[nodiscard]] std::string generate_c(const System& system);

/// Compiling all of it would take many seconds. The code of a large system leaves the atoms to the
/// interpreter and always marks coverage, so that it is the same for all properties that are reduced alike.
[[nodiscard]] bool is_large(const System& system);

/// The stepping from the first few of `points`: `fewest`, or those that fit into about so many bytes. The
/// interpreter has the rest. `trawl_points` lists those that were taken, after their number.
[[nodiscard]] std::string generate_c_for(const System& system, std::span<const Id> points, std::size_t fewest,
                                         std::size_t bytes);

/// The functions of EmbeddedC, and `trawl_c_sizes`.
[[nodiscard]] std::string generate_embedded_c(const System& system);

}  // namespace trawl::promela
