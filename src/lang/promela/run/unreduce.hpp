#pragma once

#include <optional>

#include "lang/promela/reduce/ample.hpp"
#include "lang/promela/run/system.hpp"
#include "trawl/model.hpp"

namespace trawl::promela {

/// The run that `path` is in `reduced`, as a path of `plain`. Merged statements become steps of their own.
[[nodiscard]] std::optional<Path> unreduce(const Path& path, const System& reduced,
                                           const Independence* independence, const System& plain);

}  // namespace trawl::promela
