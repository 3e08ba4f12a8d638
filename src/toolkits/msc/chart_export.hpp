#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

/// An assertion or a scenario, as code or as a drawing.
[[nodiscard]] int export_chart(Session& session, const ExportOptions& options);

}  // namespace trawl
