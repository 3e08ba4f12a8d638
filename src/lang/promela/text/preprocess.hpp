#pragma once

#include "model/specification.hpp"

namespace trawl::promela {

/// The keyword that opens a piece of outside text in Sources::prepared. The piece's index in
/// ReadOptions::outside follows, and the piece runs to the next such keyword.
inline constexpr std::string_view outside_keyword = "_trawl_outside";

/// Runs the C preprocessor over the model and the outside texts, and gathers the files that it read.
[[nodiscard]] Sources preprocess(const ReadOptions& options);

}  // namespace trawl::promela
