#include "toolkits/msc/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lang/msc/scenario.hpp"
#include "report/text.hpp"

namespace trawl::msc {
namespace {

PropertyResult judged(const Scenario& scenario, const Playback& playback) {
  PropertyResult property{.kind = "scenario",
                          .name = scenario.name,
                          .verdict = playback.unmet.empty() ? Verdict::holds : Verdict::violated};
  if (std::ranges::none_of(scenario.steps, [](const ScenarioStep& step) {
        return step.kind >= ScenarioStep::Kind::success;
      })) {
    property.verdict = Verdict::unknown;
    property.reason = "it has no `expect`, so nothing was judged";
  }
  for (const Diagnostic& unmet : playback.unmet)
    property.message += fmt::format("{}{}:{}: {}", property.message.empty() ? "" : "; ", unmet.place.file,
                                    unmet.place.line, unmet.message);
  Json::Array failures;
  for (const Playback::Moment& moment : playback.moments) {
    if (moment.message.event != none) continue;
    if (failures.empty())
      property.text = fmt::format("the assertion fails at {}: {}", duration_text(moment.time), moment.text);
    failures.emplace_back(
        Json::Object{{"time", Json::Verbatim{show_decimal(moment.time)}}, {"message", moment.text}});
  }
  property.extra.emplace_back("failures", std::move(failures));
  return property;
}

}  // namespace

int run_validate(Session& session, const std::vector<std::string>& paths) {
  Result& result = session.result();
  result.model = paths.front();
  std::vector<ScenarioFile> files;
  for (const std::string& path : paths) files.push_back(read_scenarios(path));
  // Several files may exercise one assertion.
  std::map<std::pair<std::string, std::string>, std::pair<const Chart*, Interpreter>> interpreters;
  std::uint64_t passed = 0, failed = 0;
  for (const ScenarioFile& file : files) {
    file.chart.refuse_externs();
    for (const Diagnostic& warning : file.chart.warnings) session.warn(warning);
    Interpreter& interpreter =
        interpreters.try_emplace({file.chart.place.file, file.chart.name}, &file.chart, file.chart)
            .first->second.second;
    for (const Scenario& scenario : file.scenarios) {
      print_verdict(session.console(), result.properties.emplace_back(
                                           judged(scenario, play(file.chart, scenario, interpreter))));
      passed += result.properties.back().verdict == Verdict::holds ? 1 : 0;
      failed += result.properties.back().verdict == Verdict::violated ? 1 : 0;
    }
  }
  std::vector<CoveredStatement>& unexercised = result.unreached.emplace();
  for (const auto& [name, used] : interpreters) {
    const auto& [chart, interpreter] = used;
    for (std::size_t rule = 0; rule < chart->rules.size(); ++rule)
      if (interpreter.exercised[rule] == 0)
        unexercised.push_back({"rule", chart->rules[rule].place, chart->rules[rule].text});
    for (Index state = 0; state < chart->states.size(); ++state)
      if (interpreter.exercised[chart->rules.size() + state] == 0)
        unexercised.push_back({"state", chart->states[state].place, chart->state_name(state)});
  }
  print_details(session.console(), result);
  result.extra.emplace_back("summary", Json::Object{{"passed", passed}, {"failed", failed}});
  return exit_code::of(result.verdict());
}

}  // namespace trawl::msc
