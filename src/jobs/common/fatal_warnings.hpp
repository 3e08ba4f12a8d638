#pragma once

#include "jobs/common/session.hpp"

namespace trawl {

/// Collective. With `--warnings-as-errors`, throws InputError if there has been a warning.
void refuse_fatal_warnings(Session& session);

}  // namespace trawl
