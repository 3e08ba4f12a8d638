// Pictures of a model in the notation of i* (Yu 1995): actors with their goals and tasks, and the
// dependencies and messages between them. Entities, attributes and formulas are not drawn.

#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

/// For the formats `dot` and `svg`.
[[nodiscard]] int export_actor_diagram(Session& session, const ExportOptions& options);

}  // namespace trawl
