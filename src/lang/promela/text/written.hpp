#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/source.hpp"

// The user's text before the preprocessor has seen it.

namespace trawl::promela {

/// To the preprocessor `0..N` is one token, in which it expands no macro. This puts blanks around the dots of
/// each quantifier's range.
[[nodiscard]] std::string with_spaced_ranges(std::string_view text);

/// The formula of the `ltl` block whose keyword is at `keyword`, on one line and with its macros unexpanded.
/// Nothing if a macro gave the block, or a directive stands in it.
[[nodiscard]] std::optional<std::string> written_formula(const SourceMap& sources, Location keyword);

/// Text from outside the model, on one line and without its comments.
[[nodiscard]] std::string on_one_line(std::string_view text);

}  // namespace trawl::promela
