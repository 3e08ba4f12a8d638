#include "jobs/testgen/saved_generation.hpp"

#include <fmt/core.h>

#include "engine/checkpoint/checkpoint.hpp"
#include "jobs/common/watchdog.hpp"
#include "report/envelope.hpp"

namespace trawl::testgen {
namespace {

constexpr std::size_t bytes_per_part_of_tests = std::size_t{4} << 20;
constexpr const char* run_stages = "run";

/// The first part of the stage of tests.
struct TestsHead {
  std::vector<std::string> symbols;
  Goals goals;
  std::vector<std::string> closings;
  suite::Coverage coverage;
  std::uint64_t empty_traces = 0;
  std::uint64_t spurious = 0;
  std::string result;  ///< an envelope

  static auto fields(auto& self) {
    return std::tie(self.symbols, self.goals, self.closings, self.coverage.goals, self.coverage.covered,
                    self.coverage.silent, self.coverage.uncovered, self.empty_traces, self.spurious,
                    self.result);
  }
};

struct SavedRun {
  Path path;

  static auto fields(auto& self) { return std::tie(self.path.initial, self.path.choices, self.path.loop); }
};

/// All on which the files of the suite depend, beside the model.
std::string options_text(const Options& options, const std::string& model_file) {
  Json::Object members = recorded(options).object();
  members.insert(members.end(), {{"model", model_file},
                                 {"format", layout_names[static_cast<std::size_t>(options.layout)]},
                                 {"merge", options.merge},
                                 {"count", options.count},
                                 {"relation", options.relation ? name_of(*options.relation) : "none"},
                                 {"compare", name_of(options.compare)},
                                 {"max_alt_states", options.max_alt_states}});
  return Json(std::move(members)).compact();
}

}  // namespace

SavedGeneration::SavedGeneration(Session& session, const LoadedModel& model, const Options& options)
    : session_(session) {
  if (options.checkpoint.empty()) return;
  const std::string model_key = meaning_key(model), settings = options_text(options, session.result().model);
  key_ = model_key + settings;
  const auto vet = [&](const std::string& saved) {
    const Json old = Json::parse(saved);
    Diagnostic refusal{.place = {options.checkpoint},
                       .hint = "name another folder, or remove this one to start afresh"};
    if (old["model_key"].string() != model_key)
      refusal.message =
          fmt::format("this is the checkpoint of another model: {}, as it was then and with its defines",
                      old["model"].string());
    else if (old["options"].string() != settings)
      refusal.message = fmt::format("this is the checkpoint of another generation ({}), not of this one ({})",
                                    old["options"].string(), settings);
    if (!refusal.message.empty()) throw InputError(refusal);
  };
  const std::string record =
      Json(Json::Object{{"model", session.result().model}, {"model_key", model_key}, {"options", settings}})
          .indented();
  folder_.emplace(session.exchange(), kind,
                  StageFolder::Settings{options.checkpoint, options.checkpoint_every, record, vet,
                                        [&session](const Diagnostic& warning) { session.warn(warning); }});
  // A generation that has ended starts again.
  if (folder_->record() != record) folder_->write_record(record);
}

std::optional<engine::CheckpointOptions> SavedGeneration::search(const std::string& stage) {
  return folder_ ? std::optional(folder_->search(stage, content_key(key_ + stage))) : std::nullopt;
}

std::optional<Path> SavedGeneration::next_run(
    const std::function<std::optional<Path>(const std::string&)>& find) {
  const std::string stage = fmt::format("{}+{}", run_stages, ++runs_);
  const std::string search_stage = fmt::format("{}+{}", main_search, runs_);
  if (!folder_) return find(search_stage);
  std::optional<SavedRun> run;
  const auto take = [&](std::string_view part) {
    run = engine::from_bytes<decltype(run)>(iolts::as_state(part));
  };
  if (folder_->read(stage, StageFolder::Share::all_to_first_rank, take)) {
    engine::broadcast(session_.exchange(), run, 0);
  } else {
    if (std::optional<Path> path = find(search_stage)) run = SavedRun{std::move(*path)};
    StageFolder::Writer writer(*folder_, stage);
    if (session_.is_root()) writer.add(iolts::as_text(engine::to_bytes(run)));
    if (writer.commit()) folder_->remove(search_stage);
  }
  return run ? std::optional(run->path) : std::nullopt;
}

void SavedGeneration::save(const ChosenTests& chosen) {
  if (!folder_) return;
  const Watchdog::Exemption saving;
  StageFolder::Writer writer(*folder_, tests_stage);
  if (session_.is_root()) {
    const Result known{.searches = session_.result().searches, .warnings = session_.result().warnings};
    writer.add(iolts::as_text(
        engine::to_bytes(TestsHead{chosen.alphabet.symbols(), chosen.goals, chosen.closings, chosen.coverage,
                                   chosen.empty_traces, chosen.spurious, envelope(known).compact()})));
  }
  engine::Bytes part;
  for (const Candidate& test : chosen.tests) {
    if (part.empty()) engine::Packer(part).put(UINT64_MAX);  // no list of symbols is as long
    engine::pack(engine::Packer(part), test);
    if (part.size() >= bytes_per_part_of_tests || &test == &chosen.tests.back())
      writer.add(iolts::as_text(std::exchange(part, {})));
  }
  if (writer.commit()) folder_->remove(main_search);
}

std::optional<ChosenTests> SavedGeneration::load(Context& context) {
  TestsHead head;
  Candidates tests;
  std::uint64_t bytes = 0;
  bool fits = true;
  const auto take = [&](std::string_view part) {
    engine::Unpacker in(iolts::as_state(part));
    if (in.get<std::uint64_t>() != UINT64_MAX)
      head = engine::from_bytes<TestsHead>(iolts::as_state(part));
    else
      while (fits && !in.done()) {
        engine::unpack(in, tests.emplace_back());
        fits = context.tests_charge.raise_to(bytes += tests.back().bytes());
      }
  };
  if (!folder_ || !folder_->read(tests_stage, StageFolder::Share::parts, take)) return {};
  context.work.require_memory(fits);
  engine::broadcast(context.exchange, head, 0);

  const Result known = result_from(Json::parse(head.result));
  for (const Diagnostic& warning : known.warnings) session_.warn(warning);
  session_.result().searches = known.searches;
  for (SearchReport& report : session_.result().searches) report.resumed_states = report.states;
  return ChosenTests{Alphabet(std::move(head.symbols)),
                     std::move(head.goals),
                     std::move(head.closings),
                     std::move(head.coverage),
                     head.empty_traces,
                     head.spurious,
                     std::move(tests)};
}

void SavedGeneration::finish(const std::string& tests) {
  if (!folder_) return;
  for (const char* const stage : {journal_stage, tests_stage, run_stages, main_search})
    folder_->remove(stage);
  Json::Object record = Json::parse(folder_->record()).object();
  record.emplace_back("tests", tests);
  folder_->write_record(Json(std::move(record)).indented());
}

void show_saved_generation(Session& session, const std::string& folder, bool running) {
  const Json record = Json::parse(StageFolder::read_record(folder, SavedGeneration::kind));
  session.result().model = record["model"].string();
  session.console().print(fmt::format("Test generation for {}: {}\n", printable(session.result().model),
                                      running ? "running" : "not running"));
  if (const Json* const tests = record.find("tests")) {
    session.console().print(fmt::format("  done:    {} tests\n", printable(tests->string())));
    session.result().extra.emplace_back("tests", *tests);
    return;
  }
  const auto has = [&](const char* stage) {
    return file_exists(fmt::format("{}/{}/commits", folder, stage));
  };
  const auto search = engine::read_checkpoint_summary(folder + '/' + SavedGeneration::main_search);
  session.announce({.kind = "suite",
                    .name = "suite",
                    .reason = has(SavedGeneration::journal_stage) ? "some of the tests are written"
                              : has(SavedGeneration::tests_stage)
                                  ? "the tests are chosen, and not yet written"
                              : search ? show_count(search->states, "state") + " are saved"
                                       : "not finished"});
}

}  // namespace trawl::testgen
