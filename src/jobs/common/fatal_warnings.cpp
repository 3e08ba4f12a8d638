#include "jobs/common/fatal_warnings.hpp"

namespace trawl {

void refuse_fatal_warnings(Session& session) {
  if (!session.options().warnings_are_errors) return;
  // Some warnings are known to rank 0 alone.
  session.on_root([&] {
    const std::vector<Diagnostic>& warnings = session.result().warnings;
    if (warnings.empty()) return "";
    Diagnostic error = warnings.front();
    error.hint = "--warnings-as-errors makes this warning an error";
    throw InputError(error);
  });
}

}  // namespace trawl
