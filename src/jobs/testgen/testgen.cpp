#include "jobs/testgen/testgen.hpp"

#include <fmt/core.h>

#include "jobs/check/safety.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/suite/ambiguity.hpp"
#include "jobs/testgen/listing.hpp"
#include "jobs/testgen/output.hpp"
#include "jobs/testgen/purposes.hpp"
#include "report/text.hpp"

namespace trawl::testgen {
namespace {

std::string with_commas(std::string digits) {
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

/// One generation, from the model to the manifest.
class Generation {
 public:
  Generation(Job& job, const LoadedModel& model, const Options& options)
      : job_(job), session_(job.session), model_(model), options_(options) {
    if (options.minimize == Minimize::optimal && job.ranks > 1)
      throw InputError("--minimize optimal runs on one rank");
    if (options.criterion == Criterion::purpose) purposes_.emplace(job, model, options);
    observe_model();
    if (!options.count)
      writer_.emplace(job.exchange, options.folder,
                      suite::Manifest{.model = source_.system.file,
                                      .model_hash = meaning_key(model),
                                      .layout = layout_names[static_cast<std::size_t>(options.layout)],
                                      .options = recorded(options),
                                      .relation = options.relation,
                                      .compare = options.compare});
  }

  int run() {
    try {
      // A search for a purpose ends early, and might not come to the assertion.
      if (purposes_ && !options_.all && options_.errors == Errors::refuse && !source_.system.automaton &&
          shows_failure())
        return withdrawn();
      if (options_.relation && options_.compare == iolts::Compare::all)
        suite::warn_of_ambiguity(session_, source_.system, *options_.relation, options_.depth);
      if (lists_traces(options_))
        list_traces();
      else
        finish(purposes_ ? purposes_->shortest_witnesses(explored_)
                         : cover_graph(job_, *explored_, options_));
    } catch (const ModelFails& failure) {
      if (shows_failure()) return withdrawn();
      withdrawn();
      throw InputError(failure.message.empty() ? "a goal has a run-time error" : failure.message);
    } catch (const Stopped& stopped) {
      explain(stopped);
    } catch (const InputError&) {
      withdrawn();
      throw;
    }
    return exit_code::of(session_.result().verdict());
  }

 private:
  void observe_model() {
    // A trace does not tell which states it goes through, so the fewest that give the same traces will do.
    const bool traces_only =
        (options_.criterion == Criterion::traces || options_.relation) && options_.layout != Layout::itf;
    const Request request{.atoms = purposes_ ? purposes_->atoms() : std::vector<AtomId>(),
                          .coverage = options_.criterion == Criterion::statements,
                          .reductions = {.dead_values = traces_only}};
    suite::ObserveOptions observe = options_.observe;
    const auto system = [&] {
      return suite::observe(session_, *model_.specification, session_.result().model, observe, request);
    };
    source_.system = source_.watched = system();
    if (const LanguageTests* const own = toolkit_of(*model_.language).tests)
      source_.concretise = [own, specification = model_.specification](const Alphabet& alphabet,
                                                                       std::string_view trace) {
        return own->concretise(*specification, alphabet, trace);
      };
    source_.track_alternatives = !options_.relation && !options_.no_alt;
    observe.by_process = true;
    explored_ = options_.relation      ? suspension_model(source_.system, *options_.relation, {})
                : options_.per_process ? system().model
                                       : source_.system.model;
  }

  /// Collective. Looks for a failing assertion or a run-time error, and shows it.
  bool shows_failure() {
    const CheckOptions check{.model = options_.model,
                             .ignore_assertions = options_.errors != Errors::refuse,
                             .ignore_deadlock = true};
    Outcome outcome = check_safety({session_, model_, check});
    std::erase_if(outcome.properties,
                  [](const PropertyResult& property) { return property.verdict != Verdict::violated; });
    if (outcome.properties.empty()) {
      if (!outcome.searches.front().complete) job_.check();
      return false;
    }
    session_.result().searches = std::move(outcome.searches);
    for (PropertyResult& property : outcome.properties) {
      property.advice = {
          property.kind == "assertion"
              ? "No tests were made. --errors ignore goes past failing assertions, and --errors goal makes "
                "tests of them."
              : "No tests were made. --errors ignore leaves out the steps that have an error."};
      session_.announce(std::move(property));
    }
    print_details(session_.console(), session_.result());
    return true;
  }

  int withdrawn() {
    if (writer_) writer_->withdraw();
    return exit_code::violated;
  }

  void explain(const Stopped& stopped) {
    session_.console().clear_progress();
    PropertyResult property{.kind = "suite", .name = "suite"};
    conclude(property, {.stop = stopped.stop, .memory_limit = job_.memory_limit()}, session_);
    if (!stopped.reason.empty()) {
      property.reason = stopped.reason;
      property.advice = {"Raise --max-closure, unless exchanges or silent steps can go on for ever."};
    }
    session_.announce(std::move(property));
    print_details(session_.console(), session_.result());
  }

  std::unique_ptr<Model> deterministic_model(bool with_alternatives, std::optional<std::uint64_t> depth) {
    if (options_.criterion == Criterion::ioco)
      return suspension_model(
          source_.system, *options_.relation,
          Derivation{*options_.depth, options_.offers, options_.minimize == Minimize::prefix});
    iolts::System system = source_.system;
    system.model = explored_;
    if (options_.relation) system.automaton = nullptr;
    TraceOptions traces{depth, with_alternatives, options_.complete_runs || depth != options_.depth};
    if (purposes_) {
      const auto watched = purposes_->watching_all(explored_);
      system.model = watched;
      traces.filter = [watched] { return watched->filter(); };
      const auto plain = purposes_->watching_all(source_.system.model);
      source_.watched.model = plain;
      source_.filter = [plain] { return plain->filter(); };
    }
    return determinised(std::move(system), std::move(traces));
  }

  /// For `--shortest`, a depth within which there are enough tests, so that the longer ones are never listed.
  std::optional<std::uint64_t> depth_to_list() {
    if (!options_.shortest || options_.criterion == Criterion::ioco) return options_.depth;
    constexpr std::uint64_t deepest = 1000;
    for (std::uint64_t depth = 1; depth < options_.depth.value_or(deepest); depth += 1 + depth / 16) {
      const Listing within(job_, *deterministic_model(false, depth), Listing::Cycles::refused, depth);
      if (within.small_count().value_or(UINT64_MAX) >= *options_.shortest) return depth;
      if (!within.is_cut()) break;
    }
    return options_.depth;
  }

  void list_traces() {
    const bool by_itself = !options_.per_process && !options_.shortest &&
                           (options_.minimize == Minimize::none || options_.criterion == Criterion::ioco);
    const bool with_alternatives = source_.track_alternatives && !options_.per_process && !options_.count &&
                                   options_.layout == Layout::jsonl;
    if (with_alternatives) source_.track_alternatives = false;
    const std::optional<std::uint64_t> depth = depth_to_list();
    Listing listing(job_, *deterministic_model(with_alternatives, depth),
                    purposes_ ? Listing::Cycles::refused_before_an_end : Listing::Cycles::refused, depth);
    if (options_.complete_runs && options_.depth && listing.is_cut() && depth == options_.depth)
      session_.warn(
          {.message = fmt::format("--depth {} cuts the suite: some runs are longer", *options_.depth)});

    Draft draft;
    draft.alphabet = listing.alphabet();
    if (purposes_) draft.goals = purposes_->goals();
    if (listing.empty_trace()) draft.add(*listing.empty_trace());
    const auto add_all = [&](Candidates tests) {
      for (Candidate& test : tests) draft.add(std::move(test));
    };
    if (options_.per_process) {
      add_all(listing.least_by_process(options_.max_tests));
      return finish(std::move(draft));
    }

    const std::uint64_t size =
        std::min(listing.small_count().value_or(UINT64_MAX), options_.sample.value_or(UINT64_MAX));
    const std::string count = options_.sample ? std::to_string(size) : listing.count();
    if (options_.count && by_itself) return report_count(count);
    if (size > options_.max_tests)
      throw InputError(fmt::format("the suite would have {} tests, and --max-tests is {}", with_commas(count),
                                   show_count(options_.max_tests)),
                       "draw some with --sample K, bound them with --depth, try --distinct per-process, or "
                       "raise --max-tests");
    const auto sample =
        options_.sample ? std::optional(Sample{*options_.sample, options_.seed}) : std::nullopt;
    if (!by_itself || source_.concretise || Output::orders_by_id(options_)) {
      listing.list(sample, add_all);
      return finish(std::move(draft));
    }

    // These tests are distinct as they come, so none needs to be kept.
    writer_->begin(false);
    Output output(job_, options_, *writer_, source_, draft.alphabet, draft.goals);
    std::vector<Goal> covered;
    listing.list(sample, [&](Candidates tests) {
      for (const Candidate& test : tests)
        for (const Goal goal : test.goals)
          if (std::ranges::count(covered, goal) == 0) covered.push_back(goal);
      output.write(std::move(tests));
    });
    conclude_suite(draft, std::move(covered));
  }

  void finish(Draft draft) {
    Candidates& tests = draft.tests;
    job_.progress("merging the tests");
    if (options_.per_process) merge_by_process(job_, tests, draft.alphabet);
    merge_all(job_, tests);
    if (source_.concretise) drop_spurious(draft);
    if (options_.per_process && options_.sample) keep_sample(job_, tests, {*options_.sample, options_.seed});
    if (options_.minimize != Minimize::none) drop_prefixes(job_, tests);
    if (options_.minimize == Minimize::greedy) choose_greedily(job_, tests, draft.alphabet);
    if (options_.shortest || source_.concretise)
      keep_shortest(job_, tests, options_.shortest.value_or(UINT64_MAX));
    if (options_.count) return report_count(std::to_string(job_.sum(tests.size())));

    std::vector<Goal> covered;
    for (const Candidate& test : tests) covered.insert(covered.end(), test.goals.begin(), test.goals.end());
    writer_->begin(options_.merge);
    Output output(job_, options_, *writer_, source_, draft.alphabet, draft.goals);
    output.write(std::move(tests));
    if (const std::uint64_t undecided = output.undecided(); undecided != 0)
      session_.warn({.message = fmt::format(
                         "in {}, the model can be in more than {} after some step; from there on, "
                         "an unexpected output is inconclusive and no failure",
                         show_count(undecided, "test"), show_count(options_.max_alt_states, "state")),
                     .hint = "observe more, raise --max-alt-states, or give --no-alt"});
    conclude_suite(draft, std::move(covered));
  }

  void drop_spurious(Draft& draft) {
    Candidates& tests = draft.tests;
    job_.in_parallel(tests.size(), [&](unsigned /*worker*/, std::size_t i) {
      if (!source_.concretise(draft.alphabet, tests[i].trace)) tests[i].trace.clear();
    });
    spurious_ = job_.sum(std::erase_if(tests, [](const Candidate& test) { return test.trace.empty(); }));
    if (spurious_ != 0)
      session_.warn({.message = show_count(spurious_, "run") + " can be given no times, and will be left out",
                     .hint = "with --timed, only runs that keep their deadlines in order are considered"});
  }

  void report_count(const std::string& count) {
    session_.console().clear_progress();
    session_.result().extra.emplace_back("tests", count);
    session_.console().print(fmt::format("{} test{}\n", with_commas(count), count == "1" ? "" : "s"));
  }

  void conclude_suite(const Draft& draft, std::vector<Goal> covered) {
    suite::Coverage measured = measure_coverage(job_, draft.goals, std::move(covered), draft.silent);
    const suite::Manifest manifest = writer_->finish(std::move(measured), job_.sum(draft.empty_traces));
    const suite::Coverage& coverage = manifest.coverage;
    session_.result().extra = {{"tests", std::to_string(manifest.tests)},
                               {"digest", manifest.digest},
                               {"steps", manifest.steps},
                               {"empty_traces", manifest.empty_traces},
                               {"goals", coverage.json()}};
    if (source_.concretise) session_.result().extra.emplace_back("spurious", spurious_);

    Console& console = session_.console();
    console.clear_progress();
    console.print(fmt::format("{}, {} in {}\ndigest {}\n", show_count(manifest.tests, "test"),
                              show_count(manifest.steps, "step"), printable(options_.folder),
                              manifest.digest));
    if (draft.goals.name)
      console.print(fmt::format(
          "{} of {} covered{}\n", show_count(coverage.covered), show_count(coverage.goals, "goal"),
          coverage.silent == 0
              ? ""
              : fmt::format(", and {} more without any event", show_count(coverage.silent))));
    constexpr std::size_t most_listed = 50;
    for (std::size_t i = 0; i < std::min(coverage.uncovered.size(), most_listed); ++i)
      console.print(fmt::format("  {}: {}\n",
                                options_.sample  ? "not in the sample"
                                : options_.depth ? "not met within the depth"
                                                 : "cannot be met",
                                printable(coverage.uncovered[i])));
    if (coverage.uncovered.size() > most_listed) console.print("  ... the manifest lists all\n");
    if (manifest.empty_traces != 0)
      console.print(fmt::format("{} without events dropped\n", show_count(manifest.empty_traces, "run")));
    if (manifest.tests == 0 && manifest.empty_traces != 0)
      session_.warn(
          {.message = "the suite is empty, as no run has an event",
           .hint = "choose events with --observe print, --observe chan=NAME or --observe change=VARIABLE"});
  }

  Job& job_;
  Session& session_;
  const LoadedModel& model_;
  const Options& options_;
  std::optional<PurposeGoals> purposes_;
  Source source_;
  /// The model whose graph or traces the criterion speaks of.
  std::shared_ptr<const Model> explored_;
  std::optional<suite::SuiteWriter> writer_;
  std::uint64_t spurious_ = 0;
};

}  // namespace

ModelOptions model_to_read(const Options& options) {
  ModelOptions model = options.model;
  const Purposes& given = options.purposes;
  model.amend_key = Json(Json::Array{given.conditions, given.witnesses, given.traps, given.claim_files,
                                     given.automaton_files})
                        .compact();
  model.amend = [given](ReadOptions& read) {
    for (OutsideText& text : purpose_texts(given)) read.outside.push_back(std::move(text));
  };
  return model;
}

int run_testgen(Session& session, Options options) {
  settle(options);
  LoadedModel model = load_model(session, model_to_read(options));
  if (const LanguageTests* const own = toolkit_of(*model.language).tests)
    own->prepare(options, model);
  else if (options.layout == Layout::log || options.layout == Layout::xml)
    throw InputError("--format log and --format xml are for " +
                     titles_of([](const Toolkit& kit) { return kit.tests != nullptr; }));
  Job job(session);
  return Generation(job, model, options).run();
}

}  // namespace trawl::testgen
