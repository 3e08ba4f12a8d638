#include "jobs/testrun/model_replay.hpp"

#include <fmt/core.h>

#include "jobs/suite/runs.hpp"
#include "jobs/suite/values.hpp"
#include "jobs/testrun/runner.hpp"
#include "report/steps.hpp"

namespace trawl::testrun {
namespace {

using iolts::Configurations;
using suite::TestStep;

void take_from_manifest(ReplayOptions& options, const Json& recorded) {
  const auto take = [&](const char* name, std::vector<std::string>& values) {
    if (const Json* const member = recorded.find(name); member != nullptr && values.empty())
      values = member->strings();
  };
  suite::ObserveOptions& observe = options.observe;
  take("defines", options.model.read.defines);
  take("observe", observe.observe);
  take("hide", observe.hide);
  take("input", observe.input);
  take("output", observe.output);
  take("check", observe.check);
  take("check_on", observe.check_on);
  // A failing assertion is shown with the run, and is no reason to show none.
  observe.tolerate_errors = true;
}

iolts::Symbol symbol_of(const TestStep& step) {
  if (step.kind == TestStep::Kind::quiet) return {iolts::delta_label, iolts::Symbol::Kind::quiet};
  return {step.label,
          step.kind == TestStep::Kind::input ? iolts::Symbol::Kind::input : iolts::Symbol::Kind::output};
}

/// Finds one test's run.
class TestReplay {
 public:
  TestReplay(const iolts::System& system, const suite::TestCase& test) : test_(test), graph_(system) {
    // An exchange is a silent move of the model, and the last observation of a derived test can be any.
    for (const TestStep& step : test.steps)
      if (step.kind != TestStep::Kind::offer && step.kind != TestStep::Kind::observe) steps_.push_back(&step);
  }

  PropertyResult run(Console& console) {
    PropertyResult property{.kind = "replay", .name = test_.id, .verdict = Verdict::holds};
    const std::size_t taken = follow(property);
    const std::vector<std::uint32_t> run = suite::find_run(
        graph_, taken,
        [&](std::size_t step, Configurations::SymbolId symbol) { return matches(step, symbol); },
        [](Configurations::Id) { return true; });
    console.print(fmt::format("Test {} in {}:\n", printable(test_.id), printable(graph_.system().file)));
    print_trace(console, {graph_.system().model, {run.front(), {run.begin() + 1, run.end()}}}, {});
    console.print("\n");
    return property;
  }

 private:
  [[nodiscard]] bool matches(std::size_t step, Configurations::SymbolId id) const {
    const iolts::Symbol wanted = symbol_of(*steps_[step]), symbol = graph_.symbol(id);
    const Json& expected = steps_[step]->expected;
    return symbol.kind == wanted.kind && symbol.label == wanted.label &&
           (symbol.snapshot.empty() || expected.is_null() ||
            !suite::difference(expected, Json::parse(symbol.snapshot), suite::Lists::ordered));
  }

  /// Returns how many of the steps the model can take. If those are not all, it says why in the property.
  std::size_t follow(PropertyResult& property) {
    Configurations::Set present = graph_.initial();
    if (present.empty()) throw InputError(Diagnostic{{graph_.system().file}, "the model cannot start"});
    for (std::size_t step = 0;; ++step) {
      graph_.trim(&present);
      const Configurations::Set closed = graph_.closure(std::exchange(present, {}));
      if (step == steps_.size()) return step;
      std::string allowed;
      for (const Configurations::Step& one : graph_.steps(closed, true)) {
        if (matches(step, one.symbol)) present.insert(present.end(), one.targets.begin(), one.targets.end());
        const iolts::Symbol symbol = graph_.symbol(one.symbol);
        allowed +=
            (allowed.empty() ? "" : ", ") + symbol.display() + (symbol.snapshot.empty() ? "" : " with ");
        allowed += symbol.snapshot;
      }
      if (!present.empty()) continue;
      const Json& expected = steps_[step]->expected;
      property.verdict = Verdict::violated;
      property.message =
          fmt::format("step {} is {}{}, and the model allows {}", steps_[step] - test_.steps.data() + 1,
                      symbol_of(*steps_[step]).display(),
                      expected.is_null() ? "" : " with " + expected.compact(), allowed);
      return step;
    }
  }

  const suite::TestCase& test_;
  Configurations graph_;
  std::vector<const TestStep*> steps_;
};

}  // namespace

int replay_in_model(Session& session, ReplayOptions options) {
  const suite::Suite suite = suite::Suite::open(options.suite);
  const std::vector<suite::TestCase> tests = read_tests(session, suite, options.only);
  for (const suite::TestCase& test : tests)
    if (std::ranges::count(test.steps, TestStep::Kind::request, &TestStep::kind) != 0)
      throw InputError("--replay is not for tests that are made of requests",
                       "`trawl testgen --format log` writes them as logs, which `trawl monitor` explains");
  take_from_manifest(options, suite.manifest.options);
  const LoadedModel model = load_model(session, options.model);
  const iolts::System system =
      suite::observe(session, *model.specification, session.result().model, options.observe);
  for (const suite::TestCase& test : tests) {
    try {
      session.announce(TestReplay(system, test).run(session.console()));
    } catch (const iolts::ClosureTooLarge& limit) {
      session.announce({.kind = "replay", .name = test.id, .reason = limit.what()});
    }
  }
  return exit_code::of(session.result().verdict());
}

}  // namespace trawl::testrun
