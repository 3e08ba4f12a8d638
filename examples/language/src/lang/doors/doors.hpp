// A toy language. Each line, such as `hall -> kitchen`, is a one-way door. A walk starts in the first room.

#pragma once

#include "model/specification.hpp"

namespace trawl::doors {

[[nodiscard]] const Language& language();

}  // namespace trawl::doors
