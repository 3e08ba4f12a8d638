#include "jobs/common/search_run.hpp"

#include <fmt/core.h>

#include "jobs/common/saved_searches.hpp"
#include "model/coverage.hpp"

namespace trawl {
namespace {

std::string progress_line(const std::string& name, const engine::Progress& progress) {
  const double rate = static_cast<double>(progress.states) / std::max(progress.seconds, 1e-3);
  return fmt::format("{}: {}, {}/s, level {}, frontier {} ({:+.0f}%), {} ({}% full), {}", printable(name),
                     show_count(progress.states, "state"), show_count(static_cast<std::uint64_t>(rate)),
                     show_count(progress.depth), show_count(progress.frontier), 100 * (progress.growth - 1),
                     show_size(progress.store_bytes),
                     100 * progress.fullest_bytes / (progress.fullest_budget + 1),
                     show_duration(Seconds(progress.seconds)));
}

std::string store_name(engine::StoreKind store) {
  if (store == engine::StoreKind::packed) return "packed";
  if (store == engine::StoreKind::compact) return "compact";
  if (store == engine::StoreKind::tree) return "tree";
  if (store == engine::StoreKind::fingerprint) return "fingerprint";
  return store == engine::StoreKind::bitstate ? "bitstate" : "flat";
}

std::string loss_note(const engine::SearchResult& found) {
  const double misses = found.expected_misses;
  if (misses < 0.5) return fmt::format("the chance that the store missed a state is about {:.1g}", misses);
  return fmt::format("the store has missed about {:.0f} states ({:.2g}%), and any that only they lead to",
                     misses, 100 * misses / (misses + static_cast<double>(found.states)));
}

void explain_stop(PropertyResult& property, const engine::SearchResult& found, const RunOptions& options) {
  const std::string smaller = "Check a smaller instance first; `trawl sweep` shows how the states grow.";
  switch (found.stop) {
    case engine::Stop::fault:
    case engine::Stop::asked:
      property.reason = "the search stopped at the first violation";
      property.advice = {"Fix the violation, or give --keep-going to decide the rest in spite of it."};
      break;
    case engine::Stop::memory_limit:
      property.reason = fmt::format("the memory limit of {} was reached", show_size(found.memory_limit));
      if (options.search.memory != 0)
        property.advice.emplace_back("Raise --memory, if the machine has more.");
      property.advice.emplace_back("Pool the memory of several machines: run the same command under mpirun.");
      if (options.search.store == engine::StoreKind::flat)
        property.advice.emplace_back("Leave out --store flat, so that states are compressed.");
      property.advice.emplace_back("Hunt for violations without a proof: --search swarm --time 10m.");
      property.advice.push_back(smaller);
      break;
    case engine::Stop::disk_limit:
      property.reason =
          fmt::format("the memory limit of {} was reached, and {}", show_size(found.memory_limit),
                      found.spill_folder.empty() ? "there is no disk for temporary files"
                                                 : "no more can be written to " + found.spill_folder);
      property.advice = {"Free some of that disk, or name a folder on another with --spill DIR.",
                         "Raise --memory, or pool the memory of several machines under mpirun.", smaller};
      break;
    case engine::Stop::time_limit:
      property.reason =
          fmt::format("the time limit of {} was reached", show_duration(options.time.value_or(Seconds())));
      property.advice = {"Raise --time, or use more cores or machines.", smaller};
      break;
    case engine::Stop::state_limit:
      property.reason = "the limit of " + show_count(options.search.max_states, "state") + " was reached";
      property.advice = {"Raise --max-states, or leave it out."};
      break;
    case engine::Stop::depth_limit:
      property.reason = "the limit of " + show_count(found.depth, "level") + " was reached";
      break;
    case engine::Stop::interrupted:
      property.reason = "the search was interrupted";
      property.advice = {"Run it again, to the end."};
      break;
    case engine::Stop::gave_up:
      property.reason = "a single step of the model was too long to finish";
      property.advice = {"Split the longest atomic sequence or d_step, or raise --memory."};
      break;
    case engine::Stop::none:
      property.reason = "no violation was found, but this search may have missed states";
      property.advice = {"For a proof, use the default search and an exact store."};
      break;
  }
}

}  // namespace

SearchEnd search_end_of(engine::Stop stop) {
  switch (stop) {
    case engine::Stop::none:
      return SearchEnd::finished;
    case engine::Stop::gave_up:
      return SearchEnd::step_limit;
    case engine::Stop::state_limit:
      return SearchEnd::state_limit;
    case engine::Stop::depth_limit:
      return SearchEnd::depth_limit;
    case engine::Stop::time_limit:
      return SearchEnd::time_limit;
    case engine::Stop::memory_limit:
      return SearchEnd::memory_limit;
    case engine::Stop::disk_limit:
      return SearchEnd::disk_limit;
    case engine::Stop::interrupted:
      return SearchEnd::interrupted;
    case engine::Stop::asked:
    case engine::Stop::fault:
      break;
  }
  return SearchEnd::violation;
}

SearchRun::SearchRun(Session& session, const Model& model, std::string name)
    : session_(session),
      model_(model),
      name_(std::move(name)),
      options_(session.search_options()),
      native_(session, model.native_code(), session.options().backend) {
  if (session.options().backend == Backend::native && model.native_code() == nullptr)
    session.warn({.message = "--backend native has no effect: this model has nothing to compile"});
  if (native_.needs_sync()) options_.on_sync = [this] { native_.sync(); };
  const SavedSearches* const saved = session.saved_searches();
  if (const auto checkpoint = saved != nullptr ? saved->checkpoint() : std::nullopt)
    options_.checkpoint = *checkpoint;
  if (session.is_root())
    options_.on_progress = [this, saved](const engine::Progress& progress) {
      if (saved != nullptr) saved->note_progress(progress);
      session_.console().progress(progress_line(name_, progress));
    };
}

SearchReport SearchRun::finish(const engine::SearchResult& found) {
  searching_.reset();
  const bool native = native_.finish() && wants_native_code(session_);
  session_.console().clear_progress();
  session_.result().threads = found.threads;
  SearchReport report{.name = name_,
                      .complete = found.complete,
                      .exact = found.exact,
                      .stop = search_end_of(found.stop),
                      .saved = found.saved,
                      .states = found.states,
                      .transitions = found.transitions,
                      .depth = found.depth,
                      .seconds = found.seconds,
                      .store_bytes = found.store_bytes,
                      .resumed_states = found.resumed_states,
                      .backend = native ? "native" : "interpreter",
                      .notes = model_.notes()};
  const auto is_remark = [](CoveredStatement::Kind kind) { return kind == CoveredStatement::Kind::remark; };
  for (CoveredStatement& remark : statements_by_coverage(model_, found.coverage, Executed::yes, is_remark))
    report.notes.push_back(std::move(remark.text));
  report.extra.emplace_back("store", store_name(found.store));
  report.extra.emplace_back("symmetry", model_.traits().symmetry);
  report.extra.emplace_back("level_sums", Json::Array(found.level_sums.begin(), found.level_sums.end()));
  report.extra.emplace_back("levels_per_sum", found.levels_per_sum);
  if (found.ranks.size() > 1) report.extra.emplace_back("imbalance", found.imbalance);
  if (found.spilled_bytes > 0) {
    report.extra.emplace_back("spilled_bytes", found.spilled_bytes);
    report.notes.push_back(
        fmt::format("the states did not fit into memory, so the search kept up to {} in files in {}",
                    show_size(found.spilled_bytes), found.spill_folder));
  }
  if (found.saving_seconds > 0) report.extra.emplace_back("saving_seconds", found.saving_seconds);
  if (!found.exact && options_.strategy == engine::Strategy::breadth_first) {
    report.extra.emplace_back("expected_misses", found.expected_misses);
    report.notes.push_back(loss_note(found));
  }
  for (const engine::RankStatistics& rank : found.ranks)
    report.ranks.push_back({rank.states, rank.bytes_sent, rank.seconds_working, rank.seconds_waiting,
                            rank.seconds_communicating});
  if (SavedSearches* const saved = session_.saved_searches()) saved->note_end(report.is_settled());
  return report;
}

void conclude(PropertyResult& property, const engine::SearchResult& found, const Session& session) {
  const bool proven = found.complete && found.exact && found.stop != engine::Stop::gave_up;
  property.verdict = proven ? Verdict::holds : Verdict::unknown;
  if (proven) return;
  explain_stop(property, found, session.options());
  if (found.saved)
    property.advice.emplace_back(
        "The search is saved. With the same --checkpoint it goes on, on any number of ranks.");
  else if (found.stop == engine::Stop::time_limit || found.stop == engine::Stop::interrupted)
    property.advice.emplace_back("With --checkpoint DIR, `trawl check` saves its work and can go on later.");
}

}  // namespace trawl
