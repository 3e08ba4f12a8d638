#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jobs/suite/writer.hpp"
#include "jobs/testgen/alternatives.hpp"
#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/language_tests.hpp"
#include "jobs/testgen/testgen.hpp"
#include "jobs/testgen/trace_models.hpp"

namespace trawl::testgen {

/// What the formats need to know beside the tests.
struct Source {
  /// Its symbols name no actors.
  iolts::System system;
  /// The symbols have no details yet, and are to get their alternatives.
  bool track_alternatives = false;
  /// The system, perhaps with watchers, in which runs are looked for; and their ends.
  iolts::System watched;
  std::function<RunFilter()> filter;
  /// LanguageTests::concretise() for the model, if its language has tests of its own.
  std::function<std::unique_ptr<ConcreteTest>(const Alphabet&, std::string_view trace)> concretise;
};

/// Turns tests into files, on all threads. Its functions are collective.
class Output {
 public:
  Output(Job& job, const Options& options, suite::SuiteWriter& writer, Source source,
         const Alphabet& alphabet, const Goals& goals);

  /// Whether write() needs all the tests at once.
  [[nodiscard]] static bool orders_by_id(const Options& options) {
    return options.merge || options.layout == Layout::text;
  }

  void write(Candidates tests);
  /// Returns the number of tests with steps whose alternatives are not known.
  [[nodiscard]] std::uint64_t undecided() { return job_.sum(undecided_); }

 private:
  struct Piece {
    std::span<Candidate> tests;
    std::uint64_t first_number = 0;
    std::string lines;
    suite::Tally tally;
  };
  struct Tools {
    std::unique_ptr<AlternativesTracker> tracker;
    std::unique_ptr<iolts::Configurations> graph;
    RunFilter filter;
  };

  std::vector<Piece> render_some(std::span<Candidate>& tests, std::uint64_t& number);
  std::string_view track(const Candidate& test, std::string* steps, Tools& tools);
  void append_line(std::string& out, const Candidate& test, suite::TestId id, Tools& tools);
  void write_file(Candidate& test, suite::TestId id, std::uint64_t number, Tools& tools);

  Job& job_;
  const Options& options_;
  suite::SuiteWriter& writer_;
  Source source_;
  const Alphabet& alphabet_;
  const Goals& goals_;
  std::string init_;
  std::vector<std::string> step_texts_;
  std::vector<Tools> tools_;
  std::atomic<std::uint64_t> undecided_ = 0;  // a counter that is read after the threads have joined
};

}  // namespace trawl::testgen
