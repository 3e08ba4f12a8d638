#pragma once

#include "model/specification.hpp"

namespace trawl::promela {

/// To the C preprocessor a `//` comment that ends in a backslash takes in the next line, which no reader
/// expects after a `/\` or a letter of Shift JIS. Throws InputError if that line has code.
void refuse_swallowed_code(const Sources::File& file);

}  // namespace trawl::promela
