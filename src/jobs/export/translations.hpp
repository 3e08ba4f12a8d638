#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

[[nodiscard]] int export_contract(Session& session, const ExportOptions& options);
/// An assertion or a scenario, as code or as a drawing.
[[nodiscard]] int export_chart(Session& session, const ExportOptions& options);

/// A process for a task, and beside it its WSDL.
[[nodiscard]] int export_skeleton(Session& session, const ExportOptions& options);

}  // namespace trawl
