#include "jobs/submit/status.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/files.hpp"
#include "engine/checkpoint/checkpoint.hpp"
#include "jobs/check/check_folder.hpp"
#include "jobs/submit/job_folder.hpp"
#include "jobs/sweep/sweep_folder.hpp"
#include "jobs/testgen/saved_generation.hpp"
#include "report/envelope.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

/// Exit code 0 is no verdict: `simulate` and `check --syntax-only` end with it too.
Verdict verdict_in(const std::string& path) {
  if (!file_exists(path)) return Verdict::unknown;
  try {
    return result_from(parse_envelope(read_file(path, SIZE_MAX))).verdict();
  } catch (const JsonError& error) {
    throw InputError(Diagnostic{{path}, fmt::format("this file is damaged: {}", error.what())});
  }
}

void show_job(Session& session, const JobFolder& job) {
  const std::optional<int> code = job.exit_code();
  const std::optional<std::string> queued = code ? "" : job.queue_state();
  const std::string state = code               ? fmt::format("ended with exit code {}", *code)
                            : job.id().empty() ? "not submitted"
                            : !queued          ? "the scheduler does not answer"
                            : queued->empty()  ? "has left the queue without a result"
                                               : *queued;
  session.console().print(fmt::format("Job {}: {}, after {}. Its output is in {}\n", printable(job.id()),
                                      printable(state), show_count(job.starts(), "start"),
                                      printable(job.file("job.log"))));
  session.result().extra.emplace_back("job", Json::Object{{"id", job.id()},
                                                          {"state", state},
                                                          {"starts", job.starts()},
                                                          {"exit_code", code ? Json(*code) : Json()}});
  if (code != exit_code::holds)
    session.result().at_best = code == exit_code::violated ? Verdict::violated : Verdict::unknown;
  else if (job.checkpoint().empty() || !file_exists(job.checkpoint()))
    session.result().at_best = verdict_in(job.file("result.json"));
}

std::string memory_left(std::uint64_t used, std::uint64_t limit) {
  return fmt::format("{} of {} left", show_size(limit - std::min(used, limit)), show_size(limit));
}

/// Of a level against the one before, over the last few.
double growth_per_level(const std::vector<std::uint64_t>& widths) {
  if (widths.size() < 2 || widths.front() == 0) return 1;
  return std::pow(static_cast<double>(widths.back()) / static_cast<double>(widths.front()),
                  1.0 / static_cast<double>(widths.size() - 1));
}

void show_saved(Session& session, const std::string& name, const engine::CheckpointSummary& saved) {
  const double growth = growth_per_level(saved.last_widths);
  const std::uint64_t width = saved.last_widths.empty() ? 0 : saved.last_widths.back();
  const std::uint64_t limit = saved.memory_limit;
  Console& console = session.console();
  console.print(fmt::format("  saved:   level {}, {}, after {} on {}\n", show_count(saved.depth),
                            show_count(saved.states, "state"), show_duration(Seconds(saved.seconds)),
                            show_count(saved.ranks, "rank")));
  console.print(saved.explored
                    ? "  growth:  none, all states are found\n"
                    : fmt::format("  growth:  {} in the last level, {:+.1f}% from level to level\n",
                                  show_count(width, "state"), 100 * (growth - 1)));
  console.print(fmt::format("  memory:  {}\n", memory_left(saved.store_bytes, limit)));
  session.result().searches.push_back(
      {.name = name,
       .stop = SearchEnd::interrupted,
       .saved = true,
       .states = saved.states,
       .transitions = saved.transitions,
       .depth = saved.depth,
       .seconds = saved.seconds,
       .store_bytes = saved.store_bytes,
       .extra = {{"growth", growth}, {"frontier", width}, {"memory_bytes", limit}}});
}

void show_running(Session& session, const Json& progress) {
  Console& console = session.console();
  console.print(fmt::format(
      "  now:     level {}, {}, {} more each second, {}\n", show_count(progress["depth"].count()),
      show_count(progress["states"].count(), "state"), show_count(progress["states_per_second"].count()),
      memory_left(progress["store_bytes"].count(), progress["memory_bytes"].count())));
  // A job runs its own copy of trawl, which may be one that notes less.
  if (const Json* const growth = progress.find("growth"))
    console.print(fmt::format("           {} in the frontier, {:+.1f}% from level to level\n",
                              show_count(progress["frontier"].count(), "state"),
                              100 * (growth->number() - 1)));
  session.result().extra.emplace_back("progress", progress);
}

void show_fullest_rank(Session& session, const Json& progress) {
  if (progress.find("fullest_rank_bytes") == nullptr) return;
  const std::uint64_t used = progress["fullest_rank_bytes"].count();
  const std::uint64_t budget = progress["fullest_rank_budget"].count();
  session.console().print(fmt::format("  fullest: one rank uses {} of the {} that it has for states\n",
                                      show_size(used), show_size(budget)));
  session.result().extra.emplace_back("fullest_rank",
                                      Json::Object{{"store_bytes", used}, {"budget_bytes", budget}});
}

void show_check(Session& session, const std::string& folder, bool running) {
  const CheckRecord record = CheckFolder::read(folder);
  const Json progress = CheckFolder::read_progress(folder);
  Console& console = session.console();
  session.result().model = record.model;
  console.print(
      fmt::format("Check of {}: {}\n", printable(record.model), running ? "running" : "not running"));
  for (std::size_t index = 0; index < record.searches.size(); ++index) {
    const CheckRecord::Search& search = record.searches[index];
    if (search.outcome) {
      for (PropertyResult property : search.outcome->properties) {
        property.trace.reset();
        session.announce(std::move(property));
      }
      for (const SearchReport& report : search.outcome->searches) {
        console.print(fmt::format("  done:    level {}, {}\n", show_count(report.depth),
                                  show_count(report.states, "state")));
        session.result().searches.push_back(report);
      }
      continue;
    }
    const auto saved = engine::read_checkpoint_summary(CheckFolder::search_folder(folder, index));
    session.announce(
        {.kind = "search", .name = search.name, .reason = saved ? "not finished" : "nothing is saved yet"});
    const bool is_current = !progress.is_null() && progress["search"].count() == index;
    if (is_current && running) show_running(session, progress);
    if (saved) show_saved(session, search.name, *saved);
    if (is_current) show_fullest_rank(session, progress);
  }
}

void show_sweep(Session& session, const std::string& folder, bool running) {
  const Json summary = SweepFolder::read_summary(folder);
  const auto count = [&](const char* word) { return summary[word].count(); };
  const std::uint64_t done = count("holds") + count("violated") + count("unknown") + count("error");
  session.console().print(
      fmt::format("Sweep: {}\n{} of {} done: {} holds, {} violated, {} unknown, {} error\n",
                  running ? "running" : "not running", done, show_count(count("runs"), "run"), count("holds"),
                  count("violated"), count("unknown"), count("error")));
  session.result().at_best = count("violated") > 0             ? Verdict::violated
                             : count("holds") == count("runs") ? Verdict::holds
                                                               : Verdict::unknown;
  session.result().extra.emplace_back("summary", summary);
}

}  // namespace

void show_status(Session& session, const std::string& folder) {
  const JobFolder job(folder);
  if (job.exists()) show_job(session, job);
  const std::string checkpoint = job.exists() ? job.checkpoint() : folder;
  const bool running = !checkpoint.empty() && FolderLock::is_held(checkpoint);
  session.result().extra.emplace_back("running", running);
  if (checkpoint.empty()) return;
  if (file_exists(checkpoint + '/' + CheckFolder::marker))
    show_check(session, checkpoint, running);
  else if (file_exists(checkpoint + '/' + SweepFolder::marker))
    show_sweep(session, checkpoint, running);
  else if (file_exists(checkpoint + '/' + testgen::SavedGeneration::kind.marker))
    testgen::show_saved_generation(session, checkpoint, running);
  else if (!job.exists())
    throw InputError(Diagnostic{.place = {folder},
                                .message = "there is no checkpoint or job here",
                                .hint = "name a folder that --checkpoint or `trawl submit` has made"});
}

}  // namespace trawl
