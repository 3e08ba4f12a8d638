#pragma once

#include <cstdint>
#include <string>

#include "jobs/common/inputs.hpp"

namespace trawl {

enum class GraphFormat : std::uint8_t { aut, dot };

struct ExportOptions {
  ModelOptions model;
  GraphFormat format = GraphFormat::aut;
  std::string output = "-";
};

/// Writes the full state graph, or nothing if a limit ends the search. States are numbered breadth first, in
/// the order of their edges. An edge's label is its events, or else its statements. For one rank.
[[nodiscard]] int export_state_graph(Session& session, const ExportOptions& options);

}  // namespace trawl
