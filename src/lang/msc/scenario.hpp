#pragma once

#include "lang/msc/interpreter.hpp"

namespace trawl::msc {

struct ScenarioStep {
  enum class Kind : std::uint8_t {
    send,
    advance,
    expire,
    // Expectations.
    success,
    failure,
    passed,
    pending,
    in_state,
    not_in_state,
    ignored,
    condition,
  };
  Kind kind = Kind::send;
  Place place;
  std::string text;
  ChartMessage message;           ///< without its arguments
  std::vector<Expr> expressions;  ///< those, or the condition
  Time duration = 0;
  Index state = none;
};

struct Scenario {
  std::string name;
  Place place;
  std::vector<ScenarioStep> steps;
};

struct ScenarioFile {
  Chart chart;
  std::vector<Scenario> scenarios;
};

/// With the assertion that it uses, or else with `chart`. Throws InputError.
[[nodiscard]] ScenarioFile read_scenarios(const std::string& path, const Chart* chart = nullptr);

/// What happened in a scenario.
struct Playback {
  struct Moment {
    Time time;
    /// A message, or without an event a failure.
    ChartMessage message;
    std::string text;
    bool ignored = false;
  };
  std::vector<Moment> moments;
  std::vector<Diagnostic> unmet;
};

/// Runs it on a fresh instance. Throws InputError if the time outgrows its range.
[[nodiscard]] Playback play(const Chart& chart, const Scenario& scenario, Interpreter& interpreter);

/// The text of a scenario that ends in a failure.
class ScenarioText {
 public:
  /// Lets the time pass until `time`, which counts from 0.
  void wait_until(Time time);
  void add(const std::string& statement) { body_ += "  " + statement + ";\n"; }
  [[nodiscard]] std::string finish(const std::string& name) const;
  /// The line that starts a file, which may then lie anywhere.
  [[nodiscard]] static std::string heading(const Chart& chart);

 private:
  std::string body_;
  Time clock_ = 0;
};

}  // namespace trawl::msc
