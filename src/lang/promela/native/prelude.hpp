#pragma once

#include <string_view>

namespace trawl::promela {

/// The C that every generated file has: its macros, then c_interface::text, its other types, and after the
/// model's tables its helpers.
extern const std::string_view prelude_macros;
extern const std::string_view prelude_types;
extern const std::string_view prelude_helpers;
/// Ends the short macros, so that embedded C can use those names.
extern const std::string_view prelude_end;

}  // namespace trawl::promela
