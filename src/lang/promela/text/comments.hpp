#pragma once

#include <vector>

#include "model/specification.hpp"

namespace trawl::promela {

/// Looks for comments that take in more than their writer sees. Throws InputError for one that is not closed,
/// and for a `//` comment that takes in a line of code by ending in a backslash, as after a `/\` or a letter
/// of Shift JIS. Warns of one that only the end of a later comment closes.
void check_comments(const Sources::File& file, std::vector<Diagnostic>& warnings);

}  // namespace trawl::promela
