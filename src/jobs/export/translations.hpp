#pragma once

#include "jobs/export/export.hpp"

namespace trawl {

[[nodiscard]] int export_contract(Session& session, const ExportOptions& options);

}  // namespace trawl
