#include "jobs/audit/audit.hpp"
#include "lang/promela/index/index.hpp"
#include "lang/promela/promela.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

Toolkit promela_toolkit() {
  return {.language = &promela::language(),
          .title = "Promela",
          .checks =
              [](const LoadedModel& model) {
                return audit::is_audited(model) ? &audit::audit_checks() : nullptr;
              },
          .attachment_owner = audit::attachment_owner,
          .audit = AuditStyle::by_audit_file,
          .index_text = promela::index_text,
          .left_out_lines = promela::left_out_lines};
}

}  // namespace trawl
