#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobs/suite/test_case.hpp"
#include "jobs/testrun/adapter.hpp"

namespace trawl::testrun {

struct AdapterOptions {
  std::vector<std::string> command;
  AdapterStreams streams = AdapterStreams::standard;
  /// How long a silence lasts before it counts as quiescence, and the same after certain labels.
  Milliseconds quiet{500};
  std::map<std::string, Milliseconds, std::less<>> quiet_after;
  /// How long a reply may take, on top of that.
  Milliseconds reply{5'000};
  const std::atomic<bool>* interrupt = nullptr;

  [[nodiscard]] Milliseconds quiet_for(std::string_view last_label) const {
    const auto own = quiet_after.find(last_label);
    return own == quiet_after.end() ? quiet : own->second;
  }
};

enum class Outcome : std::uint8_t { pass, fail, inconclusive, error };
inline constexpr std::array outcome_names{"pass", "fail", "inconclusive", "error"};

struct TestResult {
  std::string id;
  Outcome outcome = Outcome::pass;
  double seconds = 0;
  // The rest is empty for a pass.
  std::uint64_t step = 0;  ///< from 1; 0 is the reset
  std::string message;
  std::vector<std::string> trace;  ///< what happened, up to and with that step
  std::string errors;              ///< the adapter's standard error
};

/// Why a test ends early.
struct Objection {
  Outcome outcome;
  std::string message;
};

/// An output or quiescence, with the reply that reported it.
struct Observed {
  std::optional<std::string> output;
  Json reply;

  [[nodiscard]] std::string display() const { return output ? '!' + *output : "delta"; }
};

/// Runs tests, one at a time, on an adapter that it starts when needed and again after each error.
class Tester {
 public:
  Tester(const AdapterOptions& options, iolts::Compare compare) : options_(options), compare_(compare) {}
  ~Tester();

  /// Throws Interrupted, and InputError if the program does not exist.
  TestResult run(const suite::TestCase& test);
  /// Likewise for a test that `body` makes up with the calls below, which only it may use.
  TestResult attempt(const std::string& id, const std::function<std::optional<Objection>()>& body,
                     const std::string& start_time = {});

  /// The output that came first, if one did.
  std::optional<Observed> stimulate(const std::string& label);
  Observed observe();
  void offer(const std::string& name, const Json& change);
  /// Whether an ioco test allows the observation, and its value.
  [[nodiscard]] std::optional<Objection> judge(const std::vector<suite::Allowed>& allowed,
                                               const Observed& observed) const;

 private:
  void start();
  /// If the adapter fails on it, the trace ends with `step`, and the message names that.
  Json ask_for(const std::string& step, const std::string& request);
  Json acknowledged(const std::string& request);
  std::optional<Objection> perform(const suite::TestStep& step);
  std::optional<Objection> close(const suite::TestStep& step);
  std::optional<Objection> compare_snapshot(const Json& expected, const Json::Array& others,
                                            bool others_unknown);
  Observed seen(Json reply);

  const AdapterOptions& options_;
  iolts::Compare compare_;
  std::optional<Adapter> adapter_;
  bool has_greeted_ = false;
  int failed_starts_ = 0;
  std::string start_failure_;
  std::vector<std::string> trace_;
  std::string last_label_;
  Json reset_reply_;
  std::uint64_t step_ = 0;
};

}  // namespace trawl::testrun
