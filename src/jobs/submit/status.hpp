#pragma once

#include <string>

#include "jobs/common/session.hpp"

namespace trawl {

/// Tells how far the job, check or sweep in the folder has come. It changes nothing there.
void show_status(Session& session, const std::string& folder);

}  // namespace trawl
