#pragma once

#include <optional>
#include <string_view>

#include "model/specification.hpp"

// Warnings about -D options that will not do what their user expects.
namespace trawl::promela {

/// If `line` is a #define of a name that the command line sets too, that name.
[[nodiscard]] std::optional<std::string_view> redefined_name(const ReadOptions& options,
                                                             std::string_view line);

void warn_of_unused_defines(Sources& sources);

}  // namespace trawl::promela
