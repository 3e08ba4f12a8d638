#pragma once

#include <string>

namespace trawl::xml {

/// With a space for `%20`, and so on.
[[nodiscard]] std::string unescaped_uri(const std::string& uri);

}  // namespace trawl::xml
