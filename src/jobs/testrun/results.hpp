#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "jobs/common/session.hpp"
#include "jobs/testrun/tester.hpp"

namespace trawl::testrun {

/// What the tests of one rank have shown. Any thread may add to it.
class Results {
 public:
  /// `planned` is this rank's number of tests, for the progress line.
  Results(Session& session, std::uint64_t planned) : session_(session), planned_(planned) {}

  /// `group` names its JUnit suite.
  void add(const std::string& group, TestResult result);

  /// Collective. Prints the results of all ranks and gives them to the session. Returns the exit code.
  /// `cut_short` says why not all tests were run, or is empty. `repeat` words the command that runs a test
  /// again, or gives nothing.
  int conclude(const std::string& cut_short, const std::function<std::string(const TestResult&)>& repeat);

 private:
  using Entry = std::pair<std::string, TestResult>;
  using Counts = std::array<std::uint64_t, outcome_names.size()>;

  void keep_first_faults();
  void gather();
  void print_fault(const TestResult& result, const std::string& repeat) const;

  Session& session_;
  std::uint64_t planned_;
  std::mutex mutex_;
  Counts counts_{};
  /// All of them if JUnit is to be written, and else the first that did not pass.
  std::vector<Entry> kept_;
  std::chrono::steady_clock::time_point next_progress_;
};

/// Collective. Runs `work(job)` on a thread for each job. Its `stop` turns true when another has thrown.
/// Returns whether some rank was interrupted. No process that the jobs started outlives the call.
bool run_jobs(Session& session, unsigned jobs,
              const std::function<void(unsigned job, const std::atomic<bool>& stop)>& work);

}  // namespace trawl::testrun
