#pragma once

#include <string>
#include <vector>

#include "model/specification.hpp"

namespace trawl {

/// Every input language.
[[nodiscard]] std::vector<const Language*> languages();

/// By the path's extension, in any letter case; the first language if none claims it. Both throw InputError.
[[nodiscard]] const Language& language_of(const std::string& path);
[[nodiscard]] const Language& language_named(const std::string& name);

}  // namespace trawl
