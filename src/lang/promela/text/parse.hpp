#pragma once

#include <span>

#include "base/lexer.hpp"
#include "lang/promela/text/syntax.hpp"

namespace trawl::promela {

/// The tree points into the tokens' text and into `options`.
[[nodiscard]] syntax::Tree parse(std::span<const Token> tokens, const SourceMap& sources,
                                 const ReadOptions& options);

}  // namespace trawl::promela
