#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jobs/suite/writer.hpp"
#include "jobs/testgen/alternatives.hpp"
#include "jobs/testgen/journal.hpp"
#include "jobs/testgen/language_tests.hpp"
#include "jobs/testgen/saved_generation.hpp"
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

/// Turns tests into text on all threads, a bounded amount at a time, and hands it to the writer. With a
/// checkpoint it keeps a Journal. Its functions are collective, but for the const ones.
class Output {
 public:
  /// Begins the suite. Of `chosen` it needs all but the tests.
  Output(Context& context, const Options& options, suite::SuiteWriter& writer, Source source,
         const ChosenTests& chosen);

  /// Whether the suite needs all the tests at once.
  [[nodiscard]] static bool orders_by_id(const Options& options) {
    return options.merge || options.layout == Layout::text;
  }

  /// The tests that an earlier run has written, in order.
  [[nodiscard]] std::span<const TestRange> done() const {
    return journal_ ? std::span(journal_->done()) : std::span<const TestRange>();
  }
  /// They have their numbers. Those that are done() are left out.
  void write(Candidates tests);
  /// After a CutShort. Adds what is written to the checkpoint.
  void save();
  /// By this rank, in this run and in earlier ones.
  [[nodiscard]] const Written& written() const noexcept { return written_; }

 private:
  /// Whole tests, or some items of a long one. A test's items are its goals and then its steps.
  struct Piece {
    std::span<Candidate> tests;
    std::size_t first_item = 0;
    std::size_t last_item = SIZE_MAX;
    std::string lines;
    Written written;
  };
  /// Its texts keep their memory from one use to the next.
  struct Batch {
    std::vector<Piece> pieces;
    std::size_t size = 0;
  };
  struct Tools {
    std::unique_ptr<AlternativesTracker> tracker;
    std::unique_ptr<iolts::Configurations> graph;
    RunFilter filter;
  };

  [[nodiscard]] std::size_t items_of(const Candidate& test) const {
    return test.goals.size() + alphabet_.length(test.trace);
  }
  void write_batch(bool may_begin_tests);
  void plan(Piece& piece);
  void render(Piece& piece, Tools& tools);
  void store();
  void flush();
  std::string_view closing_of(const Candidate& test, std::string* steps, Piece& piece, Tools& tools);
  void append_items(const Candidate& test, Piece& piece, Tools& tools);
  void write_file(Candidate& test, suite::TestId id, Tools& tools);

  Context& context_;
  const Options& options_;
  suite::SuiteWriter& writer_;
  Source source_;
  const ChosenTests& chosen_;
  const Alphabet& alphabet_;
  std::string init_;
  Spelling step_texts_;
  std::vector<Tools> tools_;
  std::optional<Journal> journal_;
  Written written_;

  Candidates tests_;
  std::span<Candidate> rest_;
  std::size_t next_item_ = 0;  ///< of the first in `rest_`
  Batch rendering_, rendered_;
  std::string for_first_rank_;
};

}  // namespace trawl::testgen
