#pragma once

#include <string_view>
#include <vector>

#include "base/lexer.hpp"

namespace trawl::promela {

[[nodiscard]] const LexerRules& promela_rules();

/// The tokens of preprocessed text, ending with one of kind `end`. Each is placed in the user's file: where
/// it was written, or at the macro that gave it. Files that `sources` lacks are added without text.
[[nodiscard]] std::vector<Token> tokenize(std::string_view prepared, SourceMap& sources);

}  // namespace trawl::promela
