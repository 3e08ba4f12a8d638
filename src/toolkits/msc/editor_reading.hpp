#pragma once

#include <string>

namespace trawl::msc {

/// Reads a file of assertions or scenarios for its mistakes, and throws InputError for the first. A file of
/// `bind` blocks is read after each assertion's file in its folder, until one fits.
void read_for_editor(const std::string& path);

}  // namespace trawl::msc
