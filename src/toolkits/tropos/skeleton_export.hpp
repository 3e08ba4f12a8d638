#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

/// A process for a task, and beside it its WSDL.
[[nodiscard]] int export_skeleton(Session& session, const ExportOptions& options);

}  // namespace trawl
