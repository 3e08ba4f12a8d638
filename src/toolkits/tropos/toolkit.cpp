#include "lang/bpel/language.hpp"
#include "toolkits/registry.hpp"
#include "toolkits/tropos/actor_diagram.hpp"
#include "toolkits/tropos/requirement_checks.hpp"
#include "toolkits/tropos/skeleton_export.hpp"

namespace trawl {

Toolkit requirements_toolkit() {
  const auto exporter = [](const char* format) {
    return Exporter{.format = format,
                    .kind = OutputKind::bpel,
                    .run = export_skeleton,
                    .takes_name = true,
                    .has_several_files = true};
  };
  static const Exporter second_version = exporter("bpel");
  static const Exporter first_version = exporter("bpel4ws");
  static const Exporter graph{"dot", OutputKind::dot, export_actor_diagram};
  static const Exporter picture{"svg", OutputKind::svg, export_actor_diagram};
  return {.language = &bpel::requirements_language(),
          .title = "Formal Tropos",
          .checks = [](const LoadedModel& /*model*/) { return &tropos::requirement_checks(); },
          .exporters = {&second_version, &first_version, &graph, &picture}};
}

}  // namespace trawl
