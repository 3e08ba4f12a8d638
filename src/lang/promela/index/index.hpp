#pragma once

#include "model/specification.hpp"
#include "model/text_index.hpp"

namespace trawl::promela {

/// Follows the names of a model through its includes, macros and inlines, in all branches of its `#if`s. It
/// starts no program. Throws InputError only if the model's own file cannot be read.
[[nodiscard]] TextIndex index_text(const ReadOptions& options);

/// The branches of `#if` and `#ifdef` that the preprocessor left out.
[[nodiscard]] std::vector<LineRange> left_out_lines(const Sources& sources);

}  // namespace trawl::promela
