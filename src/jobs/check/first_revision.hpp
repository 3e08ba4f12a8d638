#pragma once

#include <optional>
#include <vector>

#include "jobs/check/check_folder.hpp"
#include "jobs/check/language_checks.hpp"

// A checkpoint of revision 1 has today's format, but a few of its searches may have missed a violation.
namespace trawl {

/// What stands of such a checkpoint.
struct Salvage {
  CheckRecord record;
  /// The indices, in the old record, of the searches whose saved states must go.
  std::vector<std::size_t> discarded;
  std::vector<Diagnostic> warnings;
};

/// `fresh` is the record that `plan` starts with. Nothing if `old` is of another check.
[[nodiscard]] std::optional<Salvage> salvage(const CheckRecord& old, CheckRecord fresh,
                                             const std::vector<PlannedSearch>& plan,
                                             const CheckContext& context);

/// Why a "holds" in a whole result of revision 1 may be wrong; empty if none may.
[[nodiscard]] std::string flaw_of_result(const Result& result, const CheckContext& context);

}  // namespace trawl
