// A case is a list of calls to a small driver, which stands at the top of the file. The calls are the same in
// both languages. An observation is written as in a report: "!x" or "delta", and "*" stands for any.

#include "jobs/testrun/stand_alone.hpp"

#include <fmt/core.h>

#include <cctype>
#include <set>
#include <stand_alone_drivers.hpp>

#include "model/lts/symbol.hpp"

namespace trawl::testrun {
namespace {

using suite::TestStep;

std::string observation_of(const TestStep& step) {
  return step.kind == TestStep::Kind::output ? '!' + step.label : std::string(iolts::delta_label);
}

/// What the model allows at the step, beside what the test is made for.
std::vector<std::string> other_observations(const TestStep& step) {
  std::vector<std::string> others;
  for (const std::string& output : step.other_outputs) others.push_back('!' + output);
  if (step.may_be_quiet) others.emplace_back(iolts::delta_label);
  if (step.others_unknown) others.emplace_back("*");
  for (const suite::Allowed& allowed : step.allowed.value_or(std::vector<suite::Allowed>())) {
    if (!allowed.bounds.empty())
      throw InputError("a stand-alone test cannot compare resources or utilities",
                       "generate the suite with --relation ioco, or run the test with --only");
    others.push_back(allowed.label == iolts::delta_label ? allowed.label : '!' + allowed.label);
  }
  return others;
}

class CaseWriter {
 public:
  CaseWriter(Framework framework, const AdapterOptions& adapter)
      : is_python_(framework == Framework::pytest), adapter_(adapter) {}

  std::string file(const std::vector<suite::TestCase>& tests) {
    const bool own = adapter_.streams != AdapterStreams::standard;
    text_ =
        fmt::format(fmt::runtime(is_python_ ? "COMMAND = {}\nPROTOCOL_FDS = {}\nREPLY_MS = {}\n"
                                            : "const Texts command = {};\nconstexpr bool protocol_fds = {};\n"
                                              "constexpr int reply_ms = {};\n"),
                    list(adapter_.command), is_python_ ? (own ? "True" : "False") : (own ? "true" : "false"),
                    adapter_.reply.count());
    // The driver has a line for the settings.
    const std::string_view driver = is_python_ ? pytest_driver : gtest_driver;
    const std::size_t mark = driver.find("SETTINGS");
    text_.insert(0, driver.substr(0, driver.rfind('\n', mark) + 1))
        .append(driver.substr(driver.find('\n', mark) + 1));
    for (const suite::TestCase& test : tests) write_case(test);
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::string literal(std::string_view text) const {
    if (is_python_) return Json(text).compact();
    std::string quoted = "\"";
    for (const char c : text) {
      const auto byte = static_cast<unsigned char>(c);
      if (c == '"' || c == '\\' || (c == '?' && quoted.back() == '?')) quoted += '\\';
      quoted += byte < ' ' || byte > '~' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
    }
    return quoted + '"';
  }

  [[nodiscard]] std::string list(const std::vector<std::string>& texts) const {
    std::string items;
    for (const std::string& text : texts) items += (items.empty() ? "" : ", ") + literal(text);
    return is_python_ ? '[' + items + ']' : "Texts{" + items + '}';
  }

  void call(std::string_view name, const std::string& arguments) {
    text_ += fmt::format(fmt::runtime(is_python_ ? "    program.{}({})\n" : "  if (!{}({})) return;\n"), name,
                         arguments);
  }

  void send(const Json& request, const Json& expected) {
    call("send", literal(request.compact()) + ", " + literal(expected.is_null() ? "{}" : expected.compact()));
  }

  void expect_state(const Json& expected, const Json::Array& others, bool others_unknown) {
    if (expected.is_null()) return;
    std::vector<std::string> texts;
    for (const Json& other : others) texts.push_back(other.compact());
    if (others_unknown) texts.emplace_back("{}");
    call("expect_state", literal(expected.compact()) + ", " + list(texts));
  }

  void write_step(const TestStep& step, bool closes) {
    if (step.kind == TestStep::Kind::request) return send(step.sent, step.expected);
    if (step.kind == TestStep::Kind::offer)
      return send(Json::Object{{"op", "exchange"}, {"name", step.label}, {"change", step.sent}}, {});
    std::vector<std::string> others = other_observations(step);
    const std::string wait = std::to_string(adapter_.quiet_for(last_label_).count());
    if (step.kind == TestStep::Kind::input) {
      call("give", literal(step.label) + ", " + list(others));
    } else if (step.kind == TestStep::Kind::observe || (closes && !step.others_unknown)) {
      if (step.kind != TestStep::Kind::observe) others.push_back(observation_of(step));
      call("expect_one_of", list(others) + ", " + wait);
    } else {
      call("expect", literal(observation_of(step)) + ", " + list(others) + ", " + wait);
    }
    last_label_ = step.kind == TestStep::Kind::quiet ? std::string(iolts::delta_label) : step.label;
    expect_state(step.expected, step.other_snapshots, step.others_unknown);
  }

  void write_case(const suite::TestCase& test) {
    std::string name = "test_";
    for (const char c : test.id) name += std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : 'x';
    while (!names_.insert(name).second) name += 'x';
    text_ += is_python_ ? "\n\ndef " + name + "(program):\n" : "\nTEST_F(Program, " + name + ") {\n";
    Json::Object reset{{"op", "reset"}, {"test", test.id}};
    if (!test.start.empty()) reset.emplace_back("ts", test.start);
    send(reset, test.expected);
    expect_state(test.init, {}, false);
    last_label_.clear();
    for (const TestStep& step : test.steps) write_step(step, false);
    if (test.then) write_step(*test.then, true);
    if (!is_python_) text_ += "}\n";
  }

  bool is_python_;
  const AdapterOptions& adapter_;
  std::string text_;
  std::string last_label_;
  std::set<std::string> names_;
};

}  // namespace

std::string stand_alone_tests(Framework framework, const std::vector<suite::TestCase>& tests,
                              const AdapterOptions& adapter) {
  return CaseWriter(framework, adapter).file(tests);
}

}  // namespace trawl::testrun
