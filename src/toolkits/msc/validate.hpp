#pragma once

#include "jobs/common/session.hpp"

namespace trawl::msc {

/// Runs the scenarios of these files, prints what they leave unmet or unexercised, and returns the exit code.
[[nodiscard]] int run_validate(Session& session, const std::vector<std::string>& paths);

}  // namespace trawl::msc
