#pragma once

#include "model/specification.hpp"

namespace trawl::promela {

[[nodiscard]] const Language& language();

}  // namespace trawl::promela
