#pragma once

#include <vector>

#include "jobs/common/toolkit.hpp"

namespace trawl {

// The functions that registry.def lists. Each is defined in the toolkit.cpp of its folder.
#define TRAWL_TOOLKIT(function) [[nodiscard]] Toolkit function();
#include "toolkits/registry.def"
#undef TRAWL_TOOLKIT

/// For install_toolkits().
[[nodiscard]] std::vector<Toolkit> registered_toolkits();

}  // namespace trawl
