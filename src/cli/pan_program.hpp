#pragma once

#include <string>
#include <vector>

namespace trawl::cli {

/// Writes pan.c into the working folder: a program that runs `trawl spin SPIN_WORDS -run ... MODEL`, with the
/// flags that it was compiled and started with. Throws InputError if a pan.c of the user's own is there.
void write_pan_program(const std::vector<std::string>& spin_words, const std::string& model);

}  // namespace trawl::cli
