#include "jobs/check/check_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "jobs/check/first_revision.hpp"
#include "jobs/check/language_checks.hpp"
#include "jobs/common/saved_searches.hpp"
#include "report/envelope.hpp"

namespace trawl {
namespace {

constexpr StageFolder::Kind check_folder_kind{CheckFolder::marker, "trawl check 1", "checkpoint of a check"};
constexpr double seconds_between_notes = 5;

Json record_json(const CheckRecord::Search& search) {
  Json::Object json{{"name", search.name}};
  if (const std::optional<Outcome>& outcome = search.outcome) {
    const Result result{.properties = outcome->properties,
                        .searches = outcome->searches,
                        .unreached = outcome->unreached,
                        .warnings = search.warnings};
    json.emplace_back("result", envelope(result, StepDetail::choice_only));
  }
  return json;
}

CheckRecord record_from(std::string_view text) {
  const Json json = Json::parse(text);
  CheckRecord record{json["model"].string(), json["model_key"].string(), json["options_key"].string()};
  record.revision = json.find("revision") == nullptr ? 1 : json["revision"].count();
  record.edition = json.find("reductions") == nullptr ? 1 : json["reductions"].count();
  if (record.revision != 1) record.states_key = json["states_key"].string();
  for (const Json& entry : json["searches"].array()) {
    CheckRecord::Search& search = record.searches.emplace_back(CheckRecord::Search{entry["name"].string()});
    if (entry.find("result") == nullptr) continue;
    Result result = result_from(entry["result"]);
    search.outcome = {std::move(result.properties), std::move(result.searches), std::move(result.unreached)};
    search.warnings = std::move(result.warnings);
  }
  return record;
}

std::string record_text(const CheckRecord& record) {
  Json::Array searches;
  for (const CheckRecord::Search& search : record.searches) searches.push_back(record_json(search));
  return Json(Json::Object{{"model", record.model},
                           {"model_key", record.model_key},
                           {"options_key", record.options_key},
                           {"states_key", record.states_key},
                           {"revision", record.revision},
                           {"reductions", record.edition},
                           {"searches", std::move(searches)}})
      .indented();
}

std::string options_key(const CheckContext& context, const std::vector<PlannedSearch>& plan) {
  std::string key;
  for (const PlannedSearch& search : plan)
    key += search.name + (search.setting.empty() ? " " : ' ' + search.setting + ' ');
  return key + CheckFolder::key_of_options(context);
}

/// Throws InputError.
CheckRecord record_in(const std::string& folder, std::string_view text) {
  try {
    return record_from(text);
  } catch (const JsonError& error) {
    throw InputError(Diagnostic{{folder + '/' + CheckFolder::marker},
                                fmt::format("this file is damaged: {}", error.what())});
  }
}

std::string search_stage(std::size_t index) { return fmt::format("search-{}", index); }

/// A property that takes several searches has a folder for each: `first`, `first+1`, and so on.
bool is_checkpoint_of(const std::filesystem::path& folder, const std::filesystem::path& first) {
  const std::string name = folder.filename();
  return name.substr(0, name.find('+')) == first.filename();
}

}  // namespace

CheckFolder::CheckFolder(const CheckContext& context, const std::vector<PlannedSearch>& plan)
    : context_(context),
      folder_(context.options.checkpoint),
      record_{context.session.result().model, meaning_key(context.model), options_key(context, plan)} {
  const engine::SearchOptions& search = context.session.options().search;
  if (search.strategy == engine::Strategy::swarm || search.store == engine::StoreKind::fingerprint ||
      search.store == engine::StoreKind::bitstate)
    throw InputError("--checkpoint needs a breadth-first search with an exact store",
                     "leave out --search and --store");
  record_.edition = context.options.edition;
  for (const PlannedSearch& planned : plan) record_.searches.push_back({planned.name});
  open(plan);
}

std::string CheckFolder::key_of_options(const CheckContext& context) {
  const CheckOptions& options = context.options;
  std::string key;
  for (const auto& [given, name] : {std::pair{options.fair, "--fair"},
                                    {options.ignore_assertions, "--ignore assertion"},
                                    {options.ignore_deadlock, "--ignore deadlock"},
                                    {options.keep_going, "--keep-going"},
                                    {options.no_reduce, "--no-reduce"},
                                    {options.no_symmetry, "--no-symmetry"},
                                    {options.shortest, "--shortest"}})
    if (given) key += std::string(name) + ' ';
  return key + fmt::format("--seed {}", context.session.options().search.seed);
}

void CheckFolder::open(const std::vector<PlannedSearch>& plan) {
  const CheckRecord fresh = record_;
  std::optional<Salvage> salvaged;
  const auto vet = [&](const std::string& saved) {
    const CheckRecord old = record_in(folder_, saved);
    Diagnostic refusal{.place = {folder_}, .hint = "name another folder, or remove this one to start afresh"};
    salvaged = old.revision == 1 ? salvage(old, fresh, plan, context_) : std::nullopt;
    if (old.model_key != fresh.model_key)
      refusal.message = fmt::format(
          "this is the checkpoint of another model: {}, as it was then and with its defines", old.model);
    else if (old.revision > fresh.revision || old.edition != fresh.edition)
      refusal.message = "a later version of trawl wrote this checkpoint";
    else if (old.revision == 1 ? !salvaged : old.options_key != fresh.options_key)
      refusal.message = fmt::format("this is the checkpoint of another check ({}), not of this one ({})",
                                    old.options_key, fresh.options_key);
    if (!refusal.message.empty()) throw InputError(refusal);
  };
  Session& session = context_.session;
  stages_.emplace(
      session.exchange(), check_folder_kind,
      StageFolder::Settings{.path = folder_,
                            .period = context_.options.checkpoint_every,
                            .record = record_text(fresh),
                            .vet = vet,
                            .warn = [&session](const Diagnostic& warning) { session.warn(warning); }});
  const std::string record = session.on_root([&] {
    if (!salvaged) return stages_->record();
    for (const std::size_t index : salvaged->discarded) remove_states(index);
    for (const Diagnostic& warning : salvaged->warnings) session.warn(warning);
    return record_text(salvaged->record);
  });
  // The record goes last, so that a run which is killed in between leaves nothing unsound under the new one.
  if (record != stages_->record()) stages_->write_record(record);
  record_ = record_from(record);
}

void CheckFolder::remove_states(std::size_t index) const {
  for (const auto& saved : std::filesystem::directory_iterator(folder_))
    if (is_checkpoint_of(saved.path(), search_folder(folder_, index))) std::filesystem::remove_all(saved);
}

std::uint8_t CheckFolder::edition_in(Session& session, const std::string& folder) {
  const std::string edition = session.on_root([&] {
    const std::uint64_t latest = Reductions::latest_edition;
    try {
      return std::to_string(std::min(read(folder).edition, latest));
    } catch (const std::runtime_error&) {
      // There is no checkpoint yet, or taking the folder will say what is wrong with it.
      return std::to_string(latest);
    }
  });
  return static_cast<std::uint8_t>(std::stoul(edition));
}

CheckRecord CheckFolder::read(const std::string& folder) {
  return record_in(folder, StageFolder::read_record(folder, check_folder_kind));
}

std::string CheckFolder::search_folder(const std::string& folder, std::size_t index) {
  return folder + '/' + search_stage(index);
}

Outcome CheckFolder::recall(const CheckRecord::Search& search) const {
  Outcome outcome = search.outcome.value();
  for (const Diagnostic& warning : search.warnings) context_.session.warn(warning);
  for (SearchReport& report : outcome.searches) report.resumed_states = report.states;
  for (PropertyResult& property : outcome.properties)
    if (std::optional<Trace>& trace = property.trace) {
      const std::optional<PropertyResult> asserted = recall_observed(context_, property);
      trace->model =
          asserted ? asserted->trace->model : checks_of(context_.model).trace_model(context_, property);
    }
  return outcome;
}

Outcome CheckFolder::decide(std::size_t index, const std::function<Outcome()>& search) {
  CheckRecord::Search& entry = record_.searches.at(index);
  if (entry.outcome) return recall(entry);

  Session& session = context_.session;
  const std::uint64_t chosen = session.options().search.memory;
  const std::uint64_t memory = session.exchange().reduce(
      chosen != 0 ? chosen : engine::default_memory(session.exchange()), engine::Reduce::sum);
  const std::size_t earlier_warnings = session.result().warnings.size();
  const unsigned earlier_failures = stages_->failed_saves();
  last_progress_.reset();
  SavedSearches saved(
      *stages_, search_stage(index), content_key(record_.model_key + record_.states_key + entry.name),
      [=, this](const engine::Progress& progress) { note_progress(index, progress, memory); });
  const Session::SavingScope scope(session, &saved);
  Outcome outcome = search();

  if (!std::ranges::all_of(outcome.searches, &SearchReport::is_settled)) {
    if (stages_->failed_saves() != earlier_failures &&
        !std::ranges::all_of(outcome.searches, &SearchReport::saved))
      has_lost_work_ = true;
    return outcome;
  }
  entry.outcome = outcome;
  entry.warnings.assign(session.result().warnings.begin() + static_cast<std::ptrdiff_t>(earlier_warnings),
                        session.result().warnings.end());
  if (!stages_->write_record(record_text(record_))) {
    has_lost_work_ = true;
    return outcome;
  }
  // Only now that the verdict is safe.
  stages_->remove(search_stage(index));
  if (std::error_code ignored; session.is_root()) std::filesystem::remove(folder_ + "/progress", ignored);
  return outcome;
}

void CheckFolder::note_progress(std::size_t index, const engine::Progress& progress, std::uint64_t memory) {
  if (!last_progress_) last_progress_ = progress;
  const double seconds = progress.seconds - last_progress_->seconds;
  // The first notes come sooner, so that a job which has just started has something to show.
  if (seconds < std::clamp(last_progress_->seconds, 0.5, seconds_between_notes)) return;
  const double rate =
      std::max(0.0, static_cast<double>(progress.states) - static_cast<double>(last_progress_->states)) /
      seconds;
  last_progress_ = progress;
  const Json json(Json::Object{{"search", index},
                               {"states", progress.states},
                               {"depth", progress.depth},
                               {"frontier", progress.frontier},
                               {"growth", progress.growth},
                               {"fullest_rank_bytes", progress.fullest_bytes},
                               {"fullest_rank_budget", progress.fullest_budget},
                               {"states_per_second", static_cast<std::uint64_t>(rate)},
                               {"store_bytes", progress.store_bytes},
                               {"memory_bytes", memory}});
  try {
    write_file(folder_ + "/progress", json.indented(), FileWriter::Sync::no);
  } catch (const std::system_error&) {
    // It is for `trawl status` alone, and the next save will report a full disk.
  }
}

Json CheckFolder::read_progress(const std::string& folder) {
  try {
    return Json::parse(read_file(folder + "/progress"));
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace trawl
