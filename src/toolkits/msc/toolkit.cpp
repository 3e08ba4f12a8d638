#include "lang/msc/text/parse.hpp"
#include "toolkits/msc/chart_checks.hpp"
#include "toolkits/msc/chart_export.hpp"
#include "toolkits/msc/editor_reading.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

Toolkit chart_toolkit() {
  const auto exporter = [](const char* format, OutputKind kind, bool is_code) {
    return Exporter{.format = format,
                    .kind = kind,
                    .run = export_chart,
                    .takes_name = true,
                    .has_several_files = is_code};
  };
  static const Exporter cpp = exporter("cpp", OutputKind::cpp, true);
  static const Exporter java = exporter("java", OutputKind::java, true);
  static const Exporter svg = exporter("svg", OutputKind::svg, false);
  static const Exporter mermaid = exporter("mermaid", OutputKind::mermaid, false);
  static const Exporter dot = exporter("dot", OutputKind::dot, false);
  return {.language = &msc::language(),
          .title = "assertions",
          .observers = &msc::chart_checks(),
          .attachment_owner = msc::attachment_owner,
          .exporters = {&cpp, &java, &svg, &mermaid, &dot},
          .read_non_model = msc::read_for_editor};
}

}  // namespace trawl
