#pragma once

#include <cstdint>

#include "lang/tropos/text/syntax.hpp"

// Each of these reads the whole of a file, resolves its names and checks its sorts. They throw InputError.

namespace trawl::tropos {

[[nodiscard]] Requirements parse_requirements(const SourceMap& sources, std::uint32_t file);

/// A formula about a model, in which `self` is of the given class, if any.
[[nodiscard]] Formula parse_formula(const SourceMap& sources, std::uint32_t file, const Requirements& model,
                                    std::optional<ClassId> self);

/// "Create v: C (...) & Fulfill w: D (...)"
[[nodiscard]] std::vector<EventAction> parse_event(const SourceMap& sources, std::uint32_t file,
                                                   const Requirements& model, ClassId task);

}  // namespace trawl::tropos
