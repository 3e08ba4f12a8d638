#pragma once

#include <string>

#include "lang/promela/ir/program.hpp"
#include "model/request.hpp"

namespace trawl::promela {

/// As Specification::flaw_of_first_revision().
[[nodiscard]] std::string flaw_of_first_revision(const Program& program, const Request& request);

}  // namespace trawl::promela
