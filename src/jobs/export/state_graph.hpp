#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

/// Writes the full state graph as "aut" or "dot", or nothing if a limit ends the search. States are numbered
/// breadth first, in the order of their edges. An edge's label is its events, or else its statements. For one
/// rank.
[[nodiscard]] int export_state_graph(Session& session, const ExportOptions& options);

}  // namespace trawl
