#include "report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/markup.hpp"
#include "report/result.hpp"

namespace trawl {
namespace {

struct JunitTotals {
  std::array<std::size_t, 4> by_end{};
  double seconds = 0;

  void add(const JunitSuite& suite) {
    for (const JunitCase& one : suite.cases) {
      ++by_end[static_cast<std::size_t>(one.end)];
      seconds += one.seconds;
    }
  }
  /// Without `skipped`, which Jenkins's schema allows on a suite and refuses on <testsuites>.
  [[nodiscard]] std::string attributes() const {
    const auto [passed, failures, errors, skipped] = by_end;
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                       passed + failures + errors + skipped, failures, errors, seconds);
  }
};

void append_case(std::string& xml, const JunitCase& one) {
  xml += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", markup_text(one.class_name),
                     markup_text(one.name), one.seconds);
  if (one.end == JunitCase::End::passed) {
    xml += "/>\n";
    return;
  }
  constexpr std::array elements{"", "failure", "error", "skipped"};
  xml += fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n", elements[static_cast<std::size_t>(one.end)],
                     markup_text(one.message), markup_text(one.body));
  if (!one.standard_error.empty())
    xml += fmt::format("      <system-err>{}</system-err>\n", markup_text(one.standard_error));
  xml += "    </testcase>\n";
}

/// The last steps of the counterexample, and the advice.
std::string junit_body(const PropertyResult& property) {
  constexpr std::size_t most_steps = 200;
  std::string body;
  if (property.trace) {
    const Path& path = property.trace->path;
    Narrator narrator(*property.trace->model, path.initial);
    for (std::size_t i = 0; i < path.choices.size(); ++i) {
      if (i + most_steps < path.choices.size()) {
        narrator.walker().take(path.choices[i]);
        continue;
      }
      if (path.loop == i) body += "The cycle starts here.\n";
      for (const Statement& part : narrator.tell(path.choices[i]).story.parts)
        body += fmt::format("{} {}:{}: {}: {}\n", i + 1, part.place.file, part.place.line, part.process,
                            part.text);
    }
  }
  for (const std::string& line : property.advice) body += line + '\n';
  return body;
}

}  // namespace

std::string junit_xml(const std::vector<JunitSuite>& suites) {
  JunitTotals all;
  for (const JunitSuite& suite : suites) all.add(suite);
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", all.attributes());
  for (const JunitSuite& suite : suites) {
    JunitTotals own;
    own.add(suite);
    xml += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", markup_text(suite.name),
                       own.attributes(),
                       std::ranges::count(suite.cases, JunitCase::End::skipped, &JunitCase::end));
    for (const JunitCase& one : suite.cases) append_case(xml, one);
    xml += "  </testsuite>\n";
  }
  return xml += "</testsuites>\n";
}

std::string junit_xml(const Result& result) {
  if (!result.test_suites.empty()) return junit_xml(result.test_suites);
  JunitSuite suite{"trawl " + result.command};
  if (result.error)
    suite.cases.push_back({result.model, result.command, 0, JunitCase::End::error, result.error->message,
                           render(*result.error, "error")});
  for (const PropertyResult& property : result.properties) {
    const auto search = std::ranges::find(result.searches, property.search, &SearchReport::name);
    const bool violated = property.verdict == Verdict::violated;
    suite.cases.push_back({.class_name = result.model,
                           .name = property.name,
                           .seconds = search == result.searches.end() ? 0 : search->seconds,
                           .end = property.verdict == Verdict::holds ? JunitCase::End::passed
                                  : violated                         ? JunitCase::End::failure
                                                                     : JunitCase::End::error,
                           .message = violated ? property.message : "unknown: " + property.reason,
                           .body = junit_body(property)});
  }
  const bool looks_green =
      std::ranges::count(suite.cases, JunitCase::End::passed, &JunitCase::end) == std::ssize(suite.cases);
  if (looks_green && result.judged && result.verdict() != Verdict::holds)
    suite.cases.push_back(
        {result.model, result.command, 0,
         result.verdict() == Verdict::violated ? JunitCase::End::failure : JunitCase::End::error,
         fmt::format("the verdict is {}", name_of(result.verdict()))});
  return junit_xml(std::vector{suite});
}

}  // namespace trawl
