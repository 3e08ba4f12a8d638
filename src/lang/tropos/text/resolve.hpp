#pragma once

#include "lang/tropos/text/syntax.hpp"

namespace trawl::tropos {

/// Gives every name its meaning and every term its sort. Throws InputError.
void resolve(Requirements& model, const SourceMap& sources);
void resolve(Formula& formula, const Requirements& model, std::optional<ClassId> self,
             const SourceMap& sources);

/// "a boolean", "an instance of Citizen"
[[nodiscard]] std::string describe(const Sort& sort, const Requirements& model);
/// Whether values of the two can be compared.
[[nodiscard]] bool are_alike(const Sort& a, const Sort& b);
/// "did you mean ...?", or nothing.
[[nodiscard]] std::string class_hint(std::string_view name, const Requirements& model);

}  // namespace trawl::tropos
