#include "cli/shared_options.hpp"

#include <algorithm>

#include "cli/testing_options.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/common/own_model.hpp"

namespace trawl::cli {
namespace {

constexpr unsigned most_threads = 4096;

bool is_promela(const Language& language) { return language.is_preprocessed && &language != &own_language(); }

void declare_selection(Arguments& arguments, CheckOptions& check) {
  Selection& selection = check.selection;
  arguments.group("Properties (by default, all that the model has)");
  arguments.flag("--safety", selection.safety, "Assertions, deadlock and run-time errors");
  arguments.texts("--property", "NAME", selection.properties, "One of the model's own, such as an ltl block");
  declare_questions(arguments, selection);
  arguments.texts("--claim", "FILE", selection.claim_files,
                  "A never claim or HOA automaton: what should not happen");
  arguments.flag("--acceptance", selection.acceptance, "Cycles through accept labels").only_for(is_promela);
  arguments.flag("--non-progress", selection.non_progress, "Cycles that avoid progress labels")
      .only_for(is_promela);
  arguments.flag("--fair", check.fair, "Count only weakly fair runs");
  arguments.texts("--strongly-fair", "LABEL[(EXPR)]", selection.fair_labels,
                  "A step through this label is taken again and again if it is possible again and again");
  arguments
      .one_of("--ignore", {"assertion", "deadlock"}, "Leave this kind out",
              [&check](std::size_t kind) {
                (kind == 0 ? check.ignore_assertions : check.ignore_deadlock) = true;
              })
      .repeatable();
  arguments
      .custom("--expect", "NAME=violated", "Exit with 0 if this property is violated and no other",
              [&check](const std::string& text) {
                constexpr std::string_view verdict = "=violated";
                if (!text.ends_with(verdict))
                  throw InputError("'" + text + "' is not NAME=violated",
                                   "a property is expected to hold unless it is named");
                check.expected.push_back(text.substr(0, text.size() - verdict.size()));
              })
      .repeatable();
  arguments.flag("--syntax-only", check.syntax_only, "Read the model and stop");

  arguments.group("Sequence-chart assertions");
  arguments.texts("--assert", "FILE", selection.assert_files,
                  "An assertion, or a bind block for the one before");
  arguments.texts("--observe", "SOURCE", selection.observed,
                  "print, chan=GLOB or change=VARIABLE; by default, prints and channels");
  declare_optional_number(arguments, "--instances", selection.instances,
                          "How many keys may be live at once (default 1)", 1);
  arguments.flag("--liveness", selection.liveness, "Also look for an instance that never finishes");
  arguments.text("--scenario", "FILE", check.scenario_file, "Write the counterexample as a scenario")
      .writes(OutputKind::scenarios);
}

void declare_search(Arguments& arguments, CheckOptions& check, RunOptions& run) {
  arguments.group("Search");
  arguments.flag("--keep-going", check.keep_going, "Explore everything, past violations");
  arguments.flag("--no-reduce", check.no_reduce, "Explore the full state space");
  arguments.flag("--no-symmetry", check.no_symmetry,
                 "Keep the states that differ only in which process is which");
  arguments.flag("--shortest", check.shortest, "Find a shortest counterexample");
  arguments.flag("--profile", check.profile, "Show the variables and statements that make the most states");
  arguments.choice("--search", run.search.strategy,
                   {{"bfs", engine::Strategy::breadth_first}, {"swarm", engine::Strategy::swarm}},
                   "Breadth first, or many depth-first searches that can find violations but prove nothing");
  arguments.number("--seed", run.search.seed, "Seed of the depth-first scout and the swarm");
  arguments.choice("--store", run.search.store,
                   {{"auto", engine::StoreKind::automatic},
                    {"packed", engine::StoreKind::packed},
                    {"compact", engine::StoreKind::compact},
                    {"flat", engine::StoreKind::flat},
                    {"tree", engine::StoreKind::tree},
                    {"fingerprint", engine::StoreKind::fingerprint},
                    {"bitstate", engine::StoreKind::bitstate}},
                   "How states are kept; the last two may miss some");
  arguments.choice("--stepping", run.search.stepping,
                   {{"auto", engine::Stepping::automatic},
                    {"remembered", engine::Stepping::remembered},
                    {"columns", engine::Stepping::columns},
                    {"ordinary", engine::Stepping::ordinary}},
                   "How the successors of packed states are made");
  arguments.choice(
      "--folding", run.search.folding,
      {{"auto", engine::Folding::when_due},
       {"always", engine::Folding::always},
       {"disk", engine::Folding::on_disk}},
      "When old packed states are compressed: as the store says, at every level, or straight to files");
  arguments.text("--spill", "DIR", run.search.spill_folder,
                 "Where files go when the states do not fit into memory");
  arguments.custom("--no-spill", "", "Stop at the memory limit, and do not go on with files",
                   [&run](const std::string&) { run.search.spill_limit = 0; });
}

}  // namespace

void declare_questions(Arguments& arguments, Selection& selection) {
  arguments.texts("--ltl", "FORMULA", selection.formulas,
                  "A formula that should hold; 'NAME: FORMULA' names it");
  arguments.texts("--invariant", "EXPR", selection.invariants,
                  "A condition that should hold in every state; also 'NAME: EXPR'");
  arguments.texts("--reach", "EXPR", selection.reach_conditions,
                  "A condition that some state should have; also 'NAME: EXPR'");
}

void declare_trail(Arguments& arguments, std::string& path) {
  arguments.text("--trail", "FILE", path, "Write the counterexample as a trail for spin -t; this needs SPIN")
      .writes(OutputKind::trail)
      .only_for(is_promela);
}

void declare_model_path(Arguments& arguments, ModelOptions& model, Files files) {
  if (own_model() != nullptr) {
    model.read.paths = {own_model()->name};
    return;
  }
  Option& option = arguments.custom("MODEL", "FILE", "The model",
                                    [&model](const std::string& path) { model.read.paths.push_back(path); });
  option.required().is_repeatable = files == Files::several;
}

void declare_reading(Arguments& arguments, ModelOptions& model) {
  arguments.group("Reading the model");
  arguments.texts("-D", "NAME[=VALUE]", model.read.defines, "Define a macro")
      .only_for(&Language::is_preprocessed);
  arguments.texts("-I", "DIR", model.read.include_folders, "Look for included files here too")
      .only_for(is_promela);
  arguments.custom("--language", "NAME", "The language, if not the one of the file's extension",
                   [&model](const std::string& name) { model.language = &language_named(name); });
  arguments.flag("--allow-c", model.read.allow_c, "Run the model's embedded C code").only_for(is_promela);
  for (const Language* const language : languages()) {
    for (const Setting& setting : language->settings) {
      if (arguments.has(setting.option)) continue;
      arguments
          .custom(setting.option, setting.value_name, setting.help,
                  [&model, &setting](const std::string& value) {
                    model.read.outside.push_back(
                        {OutsideText::Kind::setting, setting.option, value, '<' + setting.option + '>'});
                  })
          .only_for([&setting](const Language& other) {
            return std::ranges::count(other.settings, setting.option, &Setting::option) > 0;
          })
          .repeatable();
    }
  }
}

void declare_prepared(Arguments& arguments, ModelOptions& model) {
  arguments
      .text("--prepared", "DIR", model.prepared, "Keep the model as it is read here, and use it from then on")
      .writes(OutputKind::folder);
}

void declare_threads(Arguments& arguments, RunOptions& run) {
  arguments
      .number("--threads", run.search.threads, "Threads for each rank; by default, its cores", 1,
              most_threads)
      .default_from("TRAWL_THREADS");
}

void declare_memory(Arguments& arguments, RunOptions& run) {
  arguments.size("--memory", run.search.memory, "Memory for each rank, such as 8G")
      .default_from("TRAWL_MEMORY");
}

void declare_resources(Arguments& arguments, RunOptions& run) {
  arguments.group("Resources");
  declare_threads(arguments, run);
  declare_memory(arguments, run);
  arguments.duration("--time", run.time, "Stop after this time, such as 10m");
  arguments.number("--max-states", run.search.max_states,
                   "Stop a search after the level that exceeds N states", 1);
  arguments
      .choice(
          "--backend", run.backend,
          {{"auto", Backend::automatic}, {"interpreter", Backend::interpreter}, {"native", Backend::native}},
          "By default, interpret until the model is compiled")
      .only_for(is_promela);
}

void declare_quiet(Arguments& arguments, RunOptions& run) {
  arguments.group("Output");
  arguments.flag("-q,--quiet", run.quiet, "No progress and no warnings");
  arguments.flag("--warnings-as-errors", run.warnings_are_errors, "Exit with 2 if there is a warning");
}

void declare_output(Arguments& arguments, RunOptions& run) {
  declare_quiet(arguments, run);
  arguments.text("--json", "FILE", run.json, "Write the result as JSON; - replaces the text")
      .writes(OutputKind::json);
}

void declare_verdict_output(Arguments& arguments, RunOptions& run) {
  declare_output(arguments, run);
  arguments.text("--junit", "FILE", run.junit, "Write the result as JUnit XML").writes(OutputKind::junit);
  arguments.text("--report", "FILE", run.report, "Write the result as one HTML page")
      .writes(OutputKind::html);
}

void declare_trace_view(Arguments& arguments, TraceView& view) {
  arguments.group("Traces");
  arguments.choice("--show", view.show,
                   {{"steps", Show::steps},
                    {"statements", Show::statements},
                    {"output", Show::output},
                    {"messages", Show::messages}},
                   "A line for each step or each statement, only the printed text, or only the messages");
  arguments.texts("--variable", "NAME", view.filter.variables,
                  "Show only the steps that change this variable or channel");
  arguments.texts("--process", "NAME", view.filter.processes,
                  "Show only the steps of this process: Node, 'Node(1)' or 1");
}

void declare_checkpoint(Arguments& arguments, std::string& folder, std::optional<Seconds>& period) {
  arguments.text("--checkpoint", "DIR", folder, "Save the work here, and resume what is here")
      .writes(OutputKind::checkpoint);
  arguments.duration("--checkpoint-every", period, "Between saves; by default, 15m");
}

void declare_check(Arguments& arguments, CheckOptions& check, RunOptions& run) {
  declare_model_path(arguments, check.model, Files::several);
  declare_selection(arguments, check);
  declare_reading(arguments, check.model);
  declare_prepared(arguments, check.model);
  declare_search(arguments, check, run);
  declare_resources(arguments, run);
  declare_checkpoint(arguments, check.checkpoint, check.checkpoint_every);
}

}  // namespace trawl::cli
