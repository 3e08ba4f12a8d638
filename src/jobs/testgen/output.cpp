#include "jobs/testgen/output.hpp"

#include <fmt/core.h>

#include "jobs/suite/ranks.hpp"
#include "jobs/testgen/run_formats.hpp"

namespace trawl::testgen {
namespace {

/// Whether each test leads to a state without successors.
bool makes_complete_runs(const Options& options) {
  return !options.depth && !options.relation && options.errors == Errors::refuse &&
         (options.criterion == Criterion::traces || options.criterion == Criterion::ends);
}

}  // namespace

Output::Output(Job& job, const Options& options, suite::SuiteWriter& writer, Source source,
               const Alphabet& alphabet, const Goals& goals)
    : job_(job),
      options_(options),
      writer_(writer),
      source_(std::move(source)),
      alphabet_(alphabet),
      goals_(goals),
      tools_(job.threads()) {
  // Where the search has made the sets itself, they are known to be within its own limit.
  if (source_.track_alternatives || options.no_alt) source_.system.max_closure = options.max_alt_states;
  // The search has dealt with the model's failures, as far as they lie on the tests' runs.
  source_.system.tolerates_errors = source_.watched.tolerates_errors = true;
  if (const Json init = suite::initial_snapshot(*source_.system.model, options.observe.check);
      !init.is_null())
    init_ = init.compact();
  for (std::uint32_t letter = 0; letter < alphabet.size(); ++letter)
    step_texts_.push_back(suite::step_json(alphabet.symbol(letter)) + ',');
}

/// Returns the closing step.
std::string_view Output::track(const Candidate& test, std::string* steps, Tools& tools) {
  // A derived test has its last observation among its steps.
  if (options_.criterion == Criterion::ioco) return {};
  if (options_.no_alt && makes_complete_runs(options_)) return suite::closing_silence;
  if (!tools.tracker)
    tools.tracker = std::make_unique<AlternativesTracker>(source_.system, alphabet_, options_.relation);
  const std::optional<std::string_view> closing = tools.tracker->follow(test.trace, steps);
  if (!closing) undecided_.fetch_add(1, std::memory_order_relaxed);
  return closing.value_or(suite::closing_unknown);
}

void Output::append_line(std::string& out, const Candidate& test, suite::TestId id, Tools& tools) {
  std::string covers, steps;
  for (const Goal goal : test.goals)
    covers.append(covers.empty() ? "[" : ",").append(Json(goals_.name(goal)).compact());
  if (!covers.empty()) covers += ']';
  if (source_.concretise) {
    const std::unique_ptr<ConcreteTest> concrete = source_.concretise(alphabet_, test.trace);
    return suite::append_test(out, {id, covers, {}, test.loop, concrete->start()}, concrete->steps());
  }
  const std::string_view closing = track(test, source_.track_alternatives ? &steps : nullptr, tools);
  for (std::size_t step = 0; !source_.track_alternatives && step < alphabet_.length(test.trace); ++step)
    steps += step_texts_[alphabet_.at(test.trace, step)];
  suite::append_test(out, {id, covers, init_, test.loop, {}, closing}, steps);
}

void Output::write_file(Candidate& test, suite::TestId id, std::uint64_t number, Tools& tools) {
  const std::string text_name = fmt::format("{}-{}.spn", suite::stem_of(source_.system.file), number);
  if (source_.concretise)
    return source_.concretise(alphabet_, test.trace)
        ->write(writer_, options_.layout,
                options_.layout == Layout::text
                    ? text_name
                    : id.text() + (options_.layout == Layout::log ? ".jsonl" : ""));
  if (test.run.empty()) {
    if (!tools.graph) {
      tools.graph = std::make_unique<iolts::Configurations>(source_.watched);
      if (source_.filter) tools.filter = source_.filter();
    }
    test.run = run_with_trace(*tools.graph, tools.filter, alphabet_, test.trace);
  }
  const iolts::System& system = source_.system;
  if (options_.layout == Layout::text)
    writer_.write_test(text_name, printed_text(*system.model, test.run));
  else
    writer_.write_test(id.text() + ".itf.json",
                       informal_trace(system, test, alphabet_.length(test.trace), options_.observe.check));
  test.run = {};
}

/// Takes as many tests from the front as make a bounded amount of text.
std::vector<Output::Piece> Output::render_some(std::span<Candidate>& tests, std::uint64_t& number) {
  const std::size_t steps_per_piece = options_.layout == Layout::jsonl ? 1 << 14 : 1 << 10;
  std::vector<Piece> pieces;
  while (!tests.empty() && pieces.size() < std::size_t{8} * job_.threads()) {
    std::size_t count = 0;
    for (std::size_t steps = 0; count < tests.size() && steps < steps_per_piece; ++count)
      steps += alphabet_.length(tests[count].trace);
    pieces.push_back({tests.first(count), number});
    tests = tests.subspan(count);
    number += count;
  }
  const auto render = [&](unsigned worker, std::size_t index) {
    Piece& piece = pieces[index];
    for (Candidate& test : piece.tests) {
      const suite::TestId id = test.id(alphabet_);
      if (options_.layout == Layout::jsonl)
        append_line(piece.lines, test, id, tools_[worker]);
      else
        write_file(test, id, piece.first_number + piece.tally.tests, tools_[worker]);
      piece.tally += {1, alphabet_.length(test.trace), id};
    }
  };
  if (source_.system.model->traits().single_threaded)
    for (std::size_t index = 0; index < pieces.size(); ++index) render(0, index);
  else
    job_.in_parallel(pieces.size(), render);
  return pieces;
}

void Output::write(Candidates tests) {
  std::uint64_t number = 0;
  if (orders_by_id(options_)) {
    for (Candidate& test : tests) {
      const suite::TestId id = test.id(alphabet_);
      append_sortable(test.key, id.high);
      append_sortable(test.key, id.low);
    }
    merge_all(job_, tests);
    number = job_.sum_before(tests.size());
  }

  // Into one file the ranks write by turns, through rank 0.
  std::span<Candidate> rest(tests);
  for (std::uint64_t turn = 0; turn < (options_.merge ? job_.ranks : 1); ++turn) {
    const bool my_turn = !options_.merge || turn == job_.rank;
    while (job_.go_on(my_turn && !rest.empty())) {
      std::string lines;
      for (const Piece& piece : my_turn ? render_some(rest, number) : std::vector<Piece>()) {
        writer_.count(piece.tally);
        if (options_.merge)
          lines += piece.lines;
        else
          writer_.append(piece.lines);
      }
      if (options_.merge)
        for (const std::string& text : suite::texts_to_first(job_.exchange, lines)) writer_.append(text);
      if (!rest.empty()) job_.progress(fmt::format("writing: {} left", show_count(rest.size(), "test")));
    }
  }
}

}  // namespace trawl::testgen
