#pragma once

#include <string>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// The system as one C file: its stepping if the request asks for native code, and its embedded C. Apart
/// from that, the file includes no header and holds no text of the user's.
[[nodiscard]] std::string generate_c(const System& system);

/// The functions of EmbeddedC, and `trawl_c_sizes`.
[[nodiscard]] std::string generate_embedded_c(const System& system);

}  // namespace trawl::promela
