#include "toolkits/msc/chart_export.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "jobs/common/stored.hpp"
#include "lang/msc/code/generate.hpp"
#include "lang/msc/draw/draw.hpp"
#include "lang/msc/text/parse.hpp"

namespace trawl {
namespace {

/// The one that `--name` picks, which it need not if there is no other.
template <class Item>
const Item& picked(const std::vector<Item>& items, const ExportOptions& options, const char* what) {
  const msc::Index index = options.name.empty() && items.size() == 1 ? 0 : msc::index_of(items, options.name);
  if (index != msc::none) return items[index];
  std::string names;
  for (const Item& item : items) names += (names.empty() ? "" : ", ") + item.name;
  throw InputError(fmt::format("--name must pick {}", what), "the file has " + names);
}

int export_scenario(Session& session, const ExportOptions& options) {
  if (options.format != "svg" && options.format != "mermaid")
    throw InputError("a scenario is drawn with --to svg or mermaid",
                     "for tests, export the assertion with --tests");
  const msc::ScenarioFile file = msc::read_scenarios(options.model.read.paths.front());
  file.chart.refuse_externs();
  const msc::Scenario& scenario = picked(file.scenarios, options, "a scenario");
  msc::Interpreter interpreter(file.chart);
  const msc::Playback run = play(file.chart, scenario, interpreter);
  return write_export(session, options,
                      options.format == "svg" ? run_svg(file.chart, "scenario " + scenario.name, run)
                                              : run_mermaid(file.chart, run));
}

int export_code(Session& session, const ExportOptions& options, const msc::Chart& chart) {
  const msc::CodeOptions code{options.format == "java", options.package};
  if (!options.package.empty() &&
      (!code.java ||
       options.package.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos))
    throw InputError("--package takes a Java package, such as org.example.monitors");
  const std::string monitor = monitor_code(chart, code);
  const std::string tests =
      options.tests.empty() ? "" : test_code(msc::read_scenarios(options.tests, &chart), code);
  if (!options.is_for_folder()) return write_export(session, options, tests.empty() ? monitor : tests);
  make_folder(options.output);
  const std::string stem = std::filesystem::path(options.output) / class_name(chart, code);
  std::vector<ExportedFile> files;
  if (!tests.empty()) files.push_back({stem + (code.java ? "Test.java" : "Test.cpp"), options.kind(), tests});
  files.push_back({stem + (code.java ? ".java" : ".hpp"), options.kind(), monitor});
  return write_export(session, files);
}

}  // namespace

int export_chart(Session& session, const ExportOptions& options) {
  const Sources sources = read_model(options.model).sources;
  if (std::string path = options.model.read.paths.front(); path.ends_with(".scn") || path.ends_with(".SCN"))
    return export_scenario(session, options);
  const std::vector<msc::Chart> charts = msc::parse(sources.files);
  const msc::Chart& chart = picked(charts, options, "an assertion");
  for (const Diagnostic& warning : chart.warnings) session.warn(warning);
  if (options.format == "cpp" || options.format == "java") return export_code(session, options, chart);
  return write_export(session, options,
                      options.format == "svg"   ? chart_svg(chart)
                      : options.format == "dot" ? chart_dot(chart)
                                                : chart_mermaid(chart));
}

}  // namespace trawl
