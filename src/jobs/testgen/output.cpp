#include "jobs/testgen/output.hpp"

#include <fmt/core.h>

#include "jobs/common/watchdog.hpp"
#include "jobs/testgen/run_formats.hpp"

namespace trawl::testgen {
namespace {

/// A piece's text should stay in the cache until it is written. A file for each test is far slower.
constexpr std::size_t items_per_piece_of_lines = 1 << 13;
constexpr std::size_t items_per_piece_of_files = 1 << 10;
constexpr std::size_t pieces_per_thread = 4;
constexpr auto time_between_agreements = std::chrono::milliseconds(50);

/// Whether each test leads to a state without successors.
bool makes_complete_runs(const Options& options) {
  return !options.depth && !options.relation && options.errors == Errors::refuse &&
         (options.criterion == Criterion::traces || options.criterion == Criterion::ends);
}

}  // namespace

Output::Output(Context& context, const Options& options, suite::SuiteWriter& writer, Source source,
               const ChosenTests& chosen)
    : context_(context),
      options_(options),
      writer_(writer),
      source_(std::move(source)),
      chosen_(chosen),
      alphabet_(chosen.alphabet),
      tools_(context.work.threads()) {
  // Where the search has made the sets itself, they are known to be within its own limit.
  if (source_.track_alternatives || options.no_alt) source_.system.max_closure = options.max_alt_states;
  if (!chosen.closings.empty()) source_.track_alternatives = false;
  // The search has dealt with the model's failures, as far as they lie on the tests' runs.
  source_.system.tolerates_errors = source_.watched.tolerates_errors = true;
  if (const Json init = suite::initial_snapshot(*source_.system.model, options.observe.check);
      !init.is_null())
    init_ = init.compact();
  for (std::uint32_t letter = 0; letter < alphabet_.size(); ++letter)
    step_texts_.add(suite::step_json(alphabet_.symbol(letter)) + ',');
  rendering_.pieces.resize(pieces_per_thread * tools_.size());
  rendered_.pieces.resize(rendering_.pieces.size());

  writer.begin(options.merge);
  if (StageFolder* const folder = context.saved.folder())
    written_ = journal_.emplace(context.exchange, *folder, writer, options.merge).copied();
}

/// Appends the steps too, unless `steps` is null.
std::string_view Output::closing_of(const Candidate& test, std::string* steps, Piece& piece, Tools& tools) {
  if (!chosen_.closings.empty()) return chosen_.closings[test.closing];
  // A derived test has its last observation among its steps.
  if (options_.criterion == Criterion::ioco) return {};
  if (options_.no_alt && makes_complete_runs(options_)) return suite::closing_silence;
  if (!tools.tracker)
    tools.tracker = std::make_unique<AlternativesTracker>(source_.system, alphabet_, options_.relation);
  const std::optional<std::string_view> closing = tools.tracker->follow(test.trace, steps);
  if (!closing) ++piece.written.undecided;
  return closing.value_or(suite::closing_unknown);
}

/// A test has a step, so the steps begin with an item of their own.
void Output::append_items(const Candidate& test, Piece& piece, Tools& tools) {
  std::string& out = piece.lines;
  const std::size_t goals = test.goals.size();
  const std::size_t last = std::min(piece.last_item, items_of(test));
  if (piece.first_item < goals) {
    const std::size_t comma = out.size();
    chosen_.goals.append_names(out,
                               std::span(test.goals).first(std::min(last, goals)).subspan(piece.first_item));
    if (piece.first_item == 0) out.erase(comma, 1);
  }
  if (last <= goals) return;
  if (source_.concretise) {
    const std::unique_ptr<ConcreteTest> concrete = source_.concretise(alphabet_, test.trace);
    suite::begin_steps(out, {}, concrete->start(), test.loop);
    return suite::end_test(out += concrete->steps(), {});
  }
  if (piece.first_item <= goals) suite::begin_steps(out, init_, {}, test.loop);
  if (source_.track_alternatives) return suite::end_test(out, closing_of(test, &out, piece, tools));
  alphabet_.spell(out, step_texts_, test.trace, std::max(piece.first_item, goals) - goals, last - goals);
  if (last == items_of(test)) suite::end_test(out, closing_of(test, nullptr, piece, tools));
}

void Output::write_file(Candidate& test, suite::TestId id, Tools& tools) {
  const std::string text_name = fmt::format("{}-{}.spn", suite::stem_of(source_.system.file), test.number);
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

void Output::render(Piece& piece, Tools& tools) {
  const bool has_lines = options_.layout == Layout::jsonl;
  for (Candidate& test : piece.tests) {
    if (piece.first_item == 0) {
      const suite::TestId id = test.id(alphabet_);
      has_lines ? suite::begin_test(piece.lines, id) : write_file(test, id, tools);
      piece.written.tally += {1, alphabet_.length(test.trace), id};
      piece.written.add(TestRange{test.number, test.number + 1});
      if (chosen_.goals.kind == Goals::Kind::named)
        piece.written.goals.insert(piece.written.goals.end(), test.goals.begin(), test.goals.end());
    }
    if (has_lines) append_items(test, piece, tools);
  }
}

/// Takes the piece's share from the front of the rest.
void Output::plan(Piece& piece) {
  const bool has_lines = options_.layout == Layout::jsonl;
  const std::size_t room = has_lines ? items_per_piece_of_lines : items_per_piece_of_files;
  piece.lines.clear();
  piece.written = {};
  piece.first_item = next_item_;
  piece.last_item = SIZE_MAX;
  std::size_t count = 1;
  if (items_of(rest_.front()) <= room) {
    for (std::size_t items = items_of(rest_.front()); count < rest_.size(); ++count)
      if ((items += items_of(rest_[count])) > room) break;
  } else if (has_lines && !source_.track_alternatives && !source_.concretise &&
             next_item_ + room < items_of(rest_.front())) {
    piece.tests = rest_.first(1);
    piece.last_item = next_item_ += room;
    return;
  }
  piece.tests = rest_.first(count);
  rest_ = rest_.subspan(count);
  next_item_ = 0;
}

void Output::store() {
  for (const Piece& piece : std::span(rendered_.pieces).first(std::exchange(rendered_.size, 0))) {
    writer_.count(piece.written.tally);
    written_.add(piece.written);
    if (journal_) journal_->note(piece.written);
    if (options_.merge)
      for_first_rank_ += piece.lines;
    else
      writer_.append(piece.lines);
  }
}

void Output::flush() {
  store();
  if (!options_.merge) return;
  for (const std::string& text :
       engine::gather_on_first(context_.exchange, std::exchange(for_first_rank_, {})))
    writer_.append(text);
}

/// One task stores the batch before this one, while the others render.
void Output::write_batch(bool may_begin_tests) {
  while (rendering_.size < rendering_.pieces.size() && !rest_.empty() && (may_begin_tests || next_item_ != 0))
    plan(rendering_.pieces[rendering_.size++]);
  const auto task = [&](unsigned worker, std::size_t index) {
    index == 0 ? store() : render(rendering_.pieces[index - 1], tools_[worker]);
  };
  if (source_.system.model->traits().single_threaded)
    for (std::size_t index = 0; index <= rendering_.size; ++index) task(0, index);
  else
    context_.work.for_tasks(rendering_.size + 1, task);
  std::swap(rendering_, rendered_);
  if (options_.merge) flush();
}

void Output::save() {
  if (!journal_) return;
  const Watchdog::Exemption saving;
  while (context_.exchange.any(next_item_ != 0)) write_batch(false);
  flush();
  journal_->commit();
}

void Output::write(Candidates tests) {
  std::erase_if(tests, [done = done()](const Candidate& test) {
    const auto after = std::ranges::upper_bound(done, test.number, {}, &TestRange::begin);
    return after != done.begin() && test.number < std::prev(after)->end;
  });
  tests_ = std::move(tests);
  rest_ = tests_;
  // Into one file the ranks write by turns, through rank 0.
  for (std::uint64_t turn = 0; turn < (options_.merge ? context_.work.ranks : 1); ++turn) {
    const bool my_turn = !options_.merge || turn == context_.work.rank;
    while (context_.work.go_on(my_turn && !rest_.empty())) {
      // Ranks with files of their own would only hold each other up by agreeing after each batch.
      const engine::Clock::time_point until = engine::Clock::now() + time_between_agreements;
      do write_batch(my_turn);
      while (!options_.merge && !journal_ && !rest_.empty() && engine::Clock::now() < until);
      if (journal_ && journal_->is_due()) save();
      if (!rest_.empty())
        context_.progress(fmt::format("writing: {} left", show_count(rest_.size(), "test")));
    }
  }
  flush();
}

}  // namespace trawl::testgen
