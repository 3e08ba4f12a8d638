#include "jobs/export/export.hpp"
#include "lang/contract/language.hpp"
#include "lang/contract/to_promela.hpp"
#include "toolkits/contract/contract_checks.hpp"
#include "toolkits/contract/contract_mock.hpp"
#include "toolkits/contract/contract_tests.hpp"
#include "toolkits/registry.hpp"

namespace trawl {
namespace {

int export_contract(Session& session, const ExportOptions& options) {
  for (const OutsideText& setting : options.model.read.outside)
    if (setting.name != "--outcomes") throw InputError(setting.name + " does not apply to --to promela");
  const LoadedModel model = load_model(session, options.model);
  return write_export(session, options, to_promela(contract::as_contract(*model.specification)->finite));
}

}  // namespace

Toolkit contract_toolkit() {
  static const Exporter to_promela{.format = "promela", .kind = OutputKind::promela, .run = export_contract};
  return {.language = &contract::language(),
          .title = "a contract",
          .checks = [](const LoadedModel& /*model*/) { return &contract_checks(); },
          .audit = AuditStyle::own_checks,
          .exporters = {&to_promela},
          .tests = &testgen::contract_tests(),
          .player = testrun::contract_player};
}

}  // namespace trawl
