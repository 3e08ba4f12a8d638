#include "jobs/export/translations.hpp"

#include "lang/contract/language.hpp"
#include "lang/contract/to_promela.hpp"

namespace trawl {

int export_contract(Session& session, const ExportOptions& options) {
  for (const OutsideText& setting : options.model.read.outside)
    if (setting.name != "--outcomes") throw InputError(setting.name + " does not apply to --to promela");
  const LoadedModel model = load_model(session, options.model);
  return write_export(session, options, model.sources,
                      to_promela(contract::as_contract(*model.specification)->finite));
}

}  // namespace trawl
