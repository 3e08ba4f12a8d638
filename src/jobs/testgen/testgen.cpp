#include "jobs/testgen/testgen.hpp"

#include <fmt/core.h>

#include "jobs/check/safety.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/suite/ambiguity.hpp"
#include "jobs/testgen/coverage.hpp"
#include "jobs/testgen/listing.hpp"
#include "jobs/testgen/output.hpp"
#include "jobs/testgen/purposes.hpp"
#include "jobs/testgen/summary.hpp"
#include "report/text.hpp"

namespace trawl::testgen {
namespace {

/// One generation, from the model to the manifest.
class Generation {
 public:
  Generation(Context& context, const LoadedModel& model, const Options& options)
      : context_(context), session_(context.session), model_(model), options_(options) {
    if (options.minimize == Minimize::optimal && context.work.ranks > 1)
      throw InputError("--minimize optimal runs on one rank");
    if (options.criterion == Criterion::purpose) purposes_.emplace(context, model, options);
    observe_model();
    if (!options.count)
      writer_.emplace(context.exchange, options.folder,
                      suite::Manifest{.model = source_.system.file,
                                      .model_hash = meaning_key(model),
                                      .layout = layout_names[static_cast<std::size_t>(options.layout)],
                                      .options = recorded(options),
                                      .relation = options.relation,
                                      .compare = options.compare});
  }

  int run() {
    try {
      if (std::optional<ChosenTests> chosen = context_.saved.load(context_))
        write(std::move(*chosen));
      else if (!generate())
        return withdrawn();
    } catch (const ModelFails& failure) {
      if (shows_failure()) return withdrawn();
      withdrawn();
      throw InputError(failure.message.empty() ? "a goal has a run-time error" : failure.message);
    } catch (const SearchGaveUp& cut) {
      return explain(cut.stop, cut.reason);
    } catch (const engine::CutShort& cut) {
      return explain(cut.stop, "");
    } catch (const InputError&) {
      withdrawn();
      throw;
    }
    return exit_code::of(session_.result().verdict());
  }

 private:
  /// False if the model has a failure, which has then been shown.
  bool generate() {
    // A search for a purpose ends early, and might not come to the assertion.
    if (purposes_ && !options_.all && options_.errors == Errors::refuse && !source_.system.automaton &&
        shows_failure())
      return false;
    if (options_.relation && options_.compare == iolts::Compare::all)
      suite::warn_of_ambiguity(session_, source_.system, *options_.relation, options_.depth);
    const bool lists_alternatives = explored_ == source_.system.model && !source_.concretise &&
                                    !options_.count && options_.layout == Layout::jsonl;
    if (lists_traces(options_))
      list_traces();
    else if (purposes_)
      finish(purposes_->shortest_witnesses(explored_));
    else
      finish(cover_graph(context_, *explored_, options_, lists_alternatives ? &source_.system : nullptr));
    return true;
  }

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
    const bool lists_with_alternatives = lists_traces(options_) && !options_.per_process;
    wants_alternatives_ = !options_.relation && !options_.no_alt;
    source_.track_alternatives = wants_alternatives_ && !lists_with_alternatives;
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
      if (!outcome.searches.front().complete) context_.work.check();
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

  /// Returns the exit code.
  int explain(engine::Stop stop, const std::string& reason) {
    session_.console().clear_progress();
    const StageFolder* const checkpoint = context_.saved.folder();
    const bool is_saved = checkpoint != nullptr && checkpoint->failed_saves() == 0;
    const std::uint64_t memory = session_.options().search.memory;
    PropertyResult property{.kind = "suite", .name = "suite"};
    conclude(property,
             {.stop = stop, .memory_limit = memory != 0 ? memory : engine::default_memory(context_.exchange)},
             session_);
    // Much of the advice on a search is for a check.
    std::erase_if(property.advice, [](const std::string& advice) {
      return advice.find("--checkpoint") != std::string::npos || advice.find("--search") != std::string::npos;
    });
    if (!reason.empty()) {
      property.reason = reason;
      property.advice = {"Raise --max-closure, unless exchanges or silent steps can go on for ever."};
    } else if (is_saved) {
      property.advice.emplace_back(
          "With the same --checkpoint the generation goes on, on any number of ranks.");
    } else if (checkpoint == nullptr && stop != engine::Stop::gave_up) {
      property.advice.emplace_back("With --checkpoint DIR, a generation saves its work and can go on later.");
    }
    session_.announce(std::move(property));
    print_details(session_.console(), session_.result());
    if (stop != engine::Stop::interrupted || checkpoint == nullptr)
      return exit_code::of(session_.result().verdict());
    return is_saved ? exit_code::resumable : exit_code::failure;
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
      const Listing within(context_, *deterministic_model(false, depth), {.depth = depth, .is_saved = false});
      if (within.small_count().value_or(UINT64_MAX) >= *options_.shortest) return depth;
      if (!within.is_cut()) break;
    }
    return options_.depth;
  }

  void list_traces() {
    const bool by_itself = !options_.per_process && !options_.shortest &&
                           (options_.minimize == Minimize::none || options_.criterion == Criterion::ioco);
    const bool with_alternatives =
        wants_alternatives_ && !options_.per_process && !options_.count && options_.layout == Layout::jsonl;
    const std::optional<std::uint64_t> depth = depth_to_list();
    Listing listing(context_, *deterministic_model(with_alternatives, depth),
                    {purposes_ ? Listing::Cycles::refused_before_an_end : Listing::Cycles::refused, depth});
    if (options_.complete_runs && options_.depth && listing.is_cut() && depth == options_.depth)
      session_.warn(
          {.message = fmt::format("--depth {} cuts the suite: some runs are longer", *options_.depth)});

    Draft draft;
    draft.alphabet = listing.alphabet();
    if (purposes_) draft.goals = purposes_->goals();
    if (listing.empty_trace()) draft.add(*listing.empty_trace());
    const auto add_all = [&](Candidates tests) { draft.add_all(context_, std::move(tests)); };
    if (options_.per_process) {
      add_all(listing.least_by_process(options_.max_tests));
      return finish(std::move(draft));
    }

    const std::uint64_t size =
        std::min(listing.small_count().value_or(UINT64_MAX), options_.sample.value_or(UINT64_MAX));
    const std::string count = options_.sample ? std::to_string(size) : listing.count();
    if (options_.count && by_itself) return finish_count(count);
    if (size > options_.max_tests)
      throw InputError(fmt::format("the suite would have {} tests, and --max-tests is {}", with_commas(count),
                                   show_count(options_.max_tests)),
                       "draw some with --sample K, bound them with --depth, try --distinct per-process, or "
                       "raise --max-tests");
    const auto sample =
        options_.sample ? std::optional(Sample{*options_.sample, options_.seed}) : std::nullopt;
    if (!by_itself || source_.concretise || Output::orders_by_id(options_)) {
      listing.list(sample, {}, add_all);
      return finish(std::move(draft));
    }

    // These tests are distinct as they come, so none needs to be kept.
    ChosenTests chosen{std::move(draft.alphabet), std::move(draft.goals)};
    chosen.empty_traces = context_.sum(draft.empty_traces);
    const Written written = write_tests(chosen, [&](Output& output) {
      listing.list(sample, output.done(), [&](Candidates tests) { output.write(std::move(tests)); });
    });
    chosen.coverage = measure_coverage(context_, chosen.goals, {{.goals = written.goals}}, draft.silent);
    finish_suite(chosen);
  }

  void finish(Draft draft) {
    Candidates& tests = draft.tests;
    context_.progress("merging the tests");
    if (options_.per_process) merge_by_process(context_, tests, draft.alphabet);
    merge_all(context_, tests);
    const std::uint64_t spurious = source_.concretise ? drop_spurious(draft) : 0;
    if (options_.per_process && options_.sample)
      keep_sample(context_, tests, {*options_.sample, options_.seed});
    if (options_.minimize != Minimize::none) drop_prefixes(context_, tests);
    if (options_.minimize == Minimize::greedy) choose_greedily(context_, tests, draft.alphabet);
    if (options_.shortest || source_.concretise)
      keep_shortest(context_, tests, options_.shortest.value_or(UINT64_MAX));
    if (options_.count) return finish_count(std::to_string(context_.sum(tests.size())));

    number_tests(context_, tests, draft.alphabet, Output::orders_by_id(options_));
    suite::Coverage coverage = measure_coverage(context_, draft.goals, tests, draft.silent);
    ChosenTests chosen{std::move(draft.alphabet), std::move(draft.goals),           std::move(draft.closings),
                       std::move(coverage),       context_.sum(draft.empty_traces), spurious,
                       std::move(tests)};
    context_.saved.save(chosen);
    write(std::move(chosen));
  }

  void write(ChosenTests chosen) {
    const Written written =
        write_tests(chosen, [&](Output& output) { output.write(std::move(chosen.tests)); });
    if (const std::uint64_t undecided = context_.sum(written.undecided); undecided != 0)
      session_.warn({.message = fmt::format(
                         "in {}, the model can be in more than {} after some step; from there on, "
                         "an unexpected output is inconclusive and no failure",
                         show_count(undecided, "test"), show_count(options_.max_alt_states, "state")),
                     .hint = "observe more, raise --max-alt-states, or give --no-alt"});
    finish_suite(chosen);
  }

  Written write_tests(const ChosenTests& chosen, const std::function<void(Output&)>& feed) {
    Output output(context_, options_, *writer_, source_, chosen);
    try {
      feed(output);
    } catch (const engine::CutShort&) {
      output.save();
      throw;
    }
    return output.written();
  }

  /// Returns how many all ranks have dropped.
  std::uint64_t drop_spurious(Draft& draft) {
    Candidates& tests = draft.tests;
    context_.work.for_tasks(tests.size(), [&](unsigned /*worker*/, std::size_t i) {
      if (!source_.concretise(draft.alphabet, tests[i].trace)) tests[i].trace.clear();
    });
    const std::uint64_t spurious =
        context_.sum(std::erase_if(tests, [](const Candidate& test) { return test.trace.empty(); }));
    if (spurious != 0)
      session_.warn({.message = show_count(spurious, "run") + " can be given no times, and will be left out",
                     .hint = "with --timed, only runs that keep their deadlines in order are considered"});
    return spurious;
  }

  void finish_count(const std::string& count) {
    context_.saved.finish(count);
    report_count(session_, count);
  }

  void finish_suite(const ChosenTests& chosen) {
    const suite::Manifest manifest = writer_->finish(chosen.coverage, chosen.empty_traces);
    context_.saved.finish(std::to_string(manifest.tests));
    report_suite(session_, options_, manifest, chosen, source_.concretise != nullptr);
  }

  Context& context_;
  Session& session_;
  const LoadedModel& model_;
  const Options& options_;
  std::optional<PurposeGoals> purposes_;
  Source source_;
  /// The model whose graph or traces the criterion speaks of.
  std::shared_ptr<const Model> explored_;
  std::optional<suite::SuiteWriter> writer_;
  bool wants_alternatives_ = false;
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
  engine::SearchOptions limits = session.search_options();
  suite::leave_memory_for_sets(limits);
  engine::Workspace work(session.exchange(), limits, Watchdog::memory_is_short);
  SavedGeneration saved(session, model, options);
  Context context{session, work, saved};
  return Generation(context, model, options).run();
}

}  // namespace trawl::testgen
