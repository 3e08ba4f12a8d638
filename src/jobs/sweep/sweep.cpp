// Nobody knows a run's size before it has run. So all start side by side, each with one thread, a share of
// the memory and a budget of states. Those that outgrow it start again with more threads and memory, then
// with a whole rank, and at last with all ranks. The budgets bound the work that is done twice.

#include "jobs/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/check/check.hpp"
#include "jobs/check/first_revision.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/own_model.hpp"
#include "jobs/sweep/farm.hpp"
#include "jobs/sweep/runs.hpp"
#include "jobs/sweep/sweep_folder.hpp"
#include "jobs/sweep/table.hpp"

namespace trawl {
namespace {

constexpr std::uint64_t least_memory_share = std::uint64_t{96} << 20;
constexpr std::uint64_t first_state_budget = 1'000'000;
constexpr unsigned growth_of_share = 8;

struct Combination {
  std::string packed_model;
  std::string meaning;
  std::optional<SweepRow> row;
  bool is_final = false;
  bool is_printed = false;
};

/// Preprocesses all combinations, `threads` at a time.
std::vector<Combination> read_combinations(const SweepOptions& options, const Grid& grid, unsigned threads) {
  std::vector<Combination> all(grid.size());
  std::atomic<std::size_t> next = 0;
  const auto read_some = [&] {
    for (std::size_t i = next++; i < all.size() && !interrupt_flag(); i = next++) {
      try {
        const LoadedModel model = read_model(model_to_check(check_options_of(options, grid, i)));
        all[i] = {.packed_model = pack(model), .meaning = meaning_key(model)};
      } catch (const InputError& error) {
        all[i] = {.meaning = std::to_string(i),
                  .row = SweepRow(failed_run(options, error, exit_code::bad_input)),
                  .is_final = true};
      }
    }
  };
  std::vector<std::future<void>> readers;
  while (readers.size() < std::min<std::size_t>(threads, all.size()))
    readers.push_back(std::async(std::launch::async, read_some));
  for (std::future<void>& reader : readers) reader.get();

  std::vector<std::string> meanings;
  for (const Combination& combination : all) meanings.push_back(combination.meaning);
  if (!interrupt_flag()) grid.require_differences(meanings);
  return all;
}

/// Only rank 0 has the combinations.
class Sweep {
 public:
  Sweep(Session& session, const SweepOptions& options)
      : session_(session),
        options_(options),
        grid_(options.check.model.read.defines, options.toggles),
        table_(session.console(), grid_) {}

  int run() {
    engine::Exchange& exchange = session_.exchange();
    const engine::SearchOptions limits = session_.search_options();
    const auto cores =
        static_cast<unsigned>(exchange.reduce(session_.result().threads, engine::Reduce::least));
    const std::uint64_t memory = exchange.reduce(
        limits.memory != 0 ? limits.memory : engine::default_memory(exchange), engine::Reduce::least);
    session_.on_root([&] { return start(cores), ""; });

    bool undisturbed = true;
    auto slots = static_cast<unsigned>(std::clamp<std::uint64_t>(memory / least_memory_share, 1, cores));
    for (std::uint64_t budget = first_state_budget; undisturbed;
         budget *= growth_of_share * growth_of_share) {
      const std::vector<std::size_t> open = open_combinations();
      const std::uint64_t ranks = static_cast<std::uint64_t>(exchange.size());
      const std::uint64_t for_each_rank =
          (exchange.reduce(open.size(), engine::Reduce::greatest) + ranks - 1) / ranks;
      slots = static_cast<unsigned>(std::clamp<std::uint64_t>(for_each_rank, 1, slots));
      const bool has_budget = slots > 1 && (limits.max_states == 0 || budget < limits.max_states);
      undisturbed = run_side_by_side(
          open, slots, {cores / slots, memory / slots, has_budget ? budget : limits.max_states}, has_budget);
      if (slots == 1) break;
      slots = std::max(1U, slots / growth_of_share);
    }
    if (undisturbed) undisturbed = run_the_largest();
    return std::stoi(session_.on_root([&] { return std::to_string(conclude_sweep(undisturbed)); }));
  }

 private:
  void start(unsigned threads) {
    require_consistent(options_.check);
    combinations_ = read_combinations(options_, grid_, threads);
    require_some_model();
    for (const Combination& combination : combinations_)
      if (!combination.packed_model.empty() && !session_.options().report.empty())
        note_sources(session_, unpack(combination.packed_model, "the sweep"));
    if (options_.check.checkpoint.empty() || interrupt_flag()) return;
    saved_.emplace(options_.check.checkpoint);
    for (Combination& combination : combinations_) {
      if (const std::optional<std::string> kept = kept_run(combination)) {
        combination.row.emplace(*kept);
        combination.is_final = true;
      }
    }
    saved_->write_summary(summary());
  }

  [[nodiscard]] std::optional<std::string> kept_run(const Combination& combination) const {
    if (std::optional<std::string> kept = saved_->find(key_of(combination))) return kept;
    std::optional<std::string> earlier = saved_->find_of_first_revision(key_of(combination));
    if (!earlier || combination.packed_model.empty()) return earlier;
    LoadedModel model = unpack(combination.packed_model, "the sweep");
    model.specification = model.language->load(model.sources);
    const std::string flaw = flaw_of_result(SweepRow(*earlier).result, {session_, model, options_.check});
    if (flaw.empty()) return earlier;
    session_.warn(
        {.place = {options_.check.checkpoint},
         .message = "a run starts again: the search that an earlier version of trawl made " + flaw});
    return std::nullopt;
  }

  /// An error that every combination has is the sweep's own.
  void require_some_model() const {
    if (!std::ranges::all_of(combinations_,
                             [](const Combination& c) { return c.row && c.row->result.error; }))
      return;
    const SweepRow& first = *combinations_.front().row;
    if (first.result.error_code == exit_code::bad_input) throw InputError(*first.result.error);
    throw SharedFailure(first.result.error->message);
  }

  [[nodiscard]] std::string key_of(const Combination& combination) const {
    // A limit of time changes no settled result.
    std::vector<std::string> words = options_.shared_words;
    std::erase_if(words, [](const std::string& word) { return word.starts_with("--time="); });
    return content_key(combination.meaning + shell_quoted(words));
  }

  [[nodiscard]] std::vector<std::size_t> open_combinations() const {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < combinations_.size(); ++i)
      if (!combinations_[i].is_final) open.push_back(i);
    return open;
  }

  [[nodiscard]] SweepTask task_of(std::size_t i, bool may_take_long) const {
    return {i, combinations_[i].packed_model,
            saved_ && may_take_long ? saved_->checkpoint_of(key_of(combinations_[i])) : ""};
  }

  bool run_side_by_side(const std::vector<std::size_t>& open, unsigned slots, RunShare share,
                        bool has_budget) {
    share.more_memory_follows = slots > 1 || session_.exchange().size() > 1;
    for (const std::size_t i : open) combinations_[i].row.reset();
    return run_farm(session_,
                    {.tasks = open.size(),
                     .slots = slots,
                     .describe = [&](std::size_t task) { return task_of(open[task], slots == 1).to_text(); },
                     .work =
                         [&](const std::string& text, const std::stop_token& stop) {
                           return run_in_child(options_, grid_, SweepTask::from_text(text), share, stop);
                         },
                     .finish =
                         [&](std::size_t task, std::string envelope) {
                           SweepRow row(std::move(envelope));
                           const bool outgrown =
                               (has_budget && row.stopped_by(SearchEnd::state_limit)) ||
                               (share.more_memory_follows && (row.stopped_by(SearchEnd::memory_limit) ||
                                                              row.stopped_by(SearchEnd::step_limit)));
                           record(open[task], std::move(row), !outgrown);
                         }});
  }

  bool run_the_largest() {
    const std::vector<std::size_t> open = open_combinations();
    const std::uint64_t count = session_.exchange().reduce(open.size(), engine::Reduce::greatest);
    for (std::size_t n = 0; n < count; ++n) {
      const SweepTask task =
          SweepTask::from_text(session_.on_root([&] { return task_of(open[n], true).to_text(); }));
      std::string envelope = run_on_all_ranks(session_, options_, grid_, task);
      session_.on_root([&] { return record(task.combination, SweepRow(std::move(envelope)), true), ""; });
      if (session_.exchange().any(interrupt_flag())) return false;
    }
    return true;
  }

  void record(std::size_t i, SweepRow row, bool is_final) {
    if (saved_ && row.is_settled()) saved_->keep(key_of(combinations_[i]), row.envelope);
    for (const Diagnostic& warning : row.result.warnings) session_.warn(warning);
    combinations_[i].row = std::move(row);
    combinations_[i].is_final = is_final;
    print_rows();
    const auto done = std::ranges::count_if(combinations_, &Combination::is_final);
    session_.console().progress(
        fmt::format("{} of {} done", show_count(done), show_count(grid_.size(), "run")));
    if (const auto now = std::chrono::steady_clock::now(); saved_ && now >= next_summary_) {
      saved_->write_summary(summary());
      next_summary_ = now + std::chrono::seconds(1);
    }
  }

  /// In order, but for the runs that are put off.
  void print_rows() {
    for (std::size_t i = 0; i < combinations_.size() && combinations_[i].row; ++i)
      if (combinations_[i].is_final && !std::exchange(combinations_[i].is_printed, true))
        table_.print(i, *combinations_[i].row);
  }

  [[nodiscard]] Json::Object summary() const {
    Json::Object counts{{"runs", grid_.size()}};
    for (const char* const word : {"holds", "violated", "unknown", "error"})
      counts.emplace_back(word, std::ranges::count_if(combinations_, [&](const Combination& combination) {
                            return combination.is_final && combination.row->verdict_word() == word;
                          }));
    return counts;
  }

  int conclude_sweep(bool undisturbed) {
    if (saved_) saved_->write_summary(summary());
    Result& result = session_.result();
    std::vector<const SweepRow*> rows;
    for (Combination& combination : combinations_) {
      if (!combination.is_final)
        combination.row.emplace(
            Result{.command = "check",
                   .model = result.model,
                   .properties = {{.kind = "run", .name = "run", .reason = "the sweep was interrupted"}}});
      combination.is_final = true;
      rows.push_back(&*combination.row);
      result.at_best = std::max(result.at_best, combination.row->result.verdict());
    }
    if (undisturbed) {
      require_some_model();
      print_rows();
    }
    print_conclusion(rows, undisturbed);
    if (may_write(options_.csv)) write_file(options_.csv, sweep_csv(grid_, rows));
    result.test_suites = {sweep_suite(grid_, rows, !options_.check.expected.empty(),
                                      [this](std::size_t i) { return command_of(i); })};
    result.extra.emplace_back("summary", summary());
    result.extra.emplace_back("runs", sweep_runs_json(grid_, rows));

    if (!undisturbed && saved_) return exit_code::resumable;
    if (options_.check.expected.empty()) return exit_code::of(result.verdict());
    return exit_code::of(std::ranges::max(rows, {}, &SweepRow::expectations)->expectations);
  }

  [[nodiscard]] std::string command_of(std::size_t combination) const {
    return shell_quoted({program_name()}) + ' ' + shell_quoted(check_words(options_, grid_, combination));
  }

  void print_conclusion(const std::vector<const SweepRow*>& rows, bool undisturbed) {
    std::string counts;
    for (const auto& [word, count] : summary())
      if (word != "runs" && count.count() > 0)
        counts += fmt::format("{} {} {}", counts.empty() ? ":" : ",", count.count(), word);
    Console& console = session_.console();
    console.print(fmt::format("\n{}{}\n", show_count(grid_.size(), "run"), counts));
    if (!undisturbed)
      console.print(saved_ ? "Interrupted. The same command goes on from here.\n"
                           : "Interrupted. With --checkpoint DIR, a sweep can go on later.\n");

    std::optional<std::size_t> smallest;
    for (std::size_t i = 0; i < rows.size(); ++i)
      if (rows[i]->result.verdict() == Verdict::violated && (!smallest || grid_.is_smaller(i, *smallest)))
        smallest = i;
    if (!smallest) return;
    const std::string command = command_of(*smallest);
    console.print(fmt::format("The smallest that fails is {}. To see its trace:\n  {}\n",
                              printable(grid_.describe(*smallest)), printable(command)));
    session_.result().extra.emplace_back("smallest_failure",
                                         Json::Object{{"run", *smallest}, {"command", command}});
  }

  Session& session_;
  const SweepOptions& options_;
  const Grid grid_;
  SweepTable table_;
  std::vector<Combination> combinations_;
  std::optional<SweepFolder> saved_;
  std::chrono::steady_clock::time_point next_summary_;
};

}  // namespace

int run_sweep(Session& session, const SweepOptions& options) {
  session.result().model = options.check.model.read.paths.at(0);
  return Sweep(session, options).run();
}

void prepare_sweep(Session& session, const SweepOptions& options) {
  const Grid grid(options.check.model.read.defines, options.toggles);
  std::size_t refused = 0;
  (void)read_combinations(options, grid, 1);
  for (std::size_t i = 0; i < grid.size(); ++i) {
    session.console().progress(fmt::format("compiling {} of {}", i + 1, grid.size()));
    try {
      prepare_check(session, check_options_of(options, grid, i));
    } catch (const InputError& error) {
      if (++refused == grid.size()) throw;
      session.warn(error.diagnostic());
    }
  }
}

}  // namespace trawl
