#pragma once

#include <cstdint>

#include "lang/tropos/text/syntax.hpp"

namespace trawl::tropos {

/// Reads a model, resolves its names and checks its sorts. Throws InputError.
[[nodiscard]] Requirements parse_requirements(const SourceMap& sources, std::uint32_t file);

}  // namespace trawl::tropos
