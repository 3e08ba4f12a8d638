#include "jobs/testgen/testgen.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"

namespace trawl::cli {
namespace {

class TestgenCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"testgen",
            "Write a test suite",
            {"trawl testgen model.pml --input '^(order|pay)$' -o suite",
             "trawl testgen model.pml --criterion traces --depth 20 --count",
             "trawl testgen shop.uio --criterion ioco --depth 6 --relation ioco_u -o suite"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, options_.model, Files::several);
    declare_selection(arguments);
    declare_goals(arguments, options_.purposes);
    declare_events(arguments, options_.observe);
    declare_snapshots(arguments, options_.observe);
    declare_suite(arguments);
    declare_reading(arguments, options_.model);
    declare_prepared(arguments, options_.model);
    declare_resources(arguments, run);
    declare_checkpoint(arguments, options_.checkpoint, options_.checkpoint_every);
    declare_output(arguments, run);
  }

  int run(Session& session) override { return testgen::run_testgen(session, options_); }

  bool prepare(Session& session) override {
    testgen::settle(options_);
    static_cast<void>(load_model(session, testgen::model_to_read(options_)));
    return true;
  }

 private:
  void declare_selection(Arguments& arguments) {
    using namespace testgen;
    arguments.group("Which tests");
    declare_named<Criterion>(arguments, "--criterion", criterion_names, options_.criterion,
                             "By default transitions, or purpose if a goal is given");
    declare_named<Minimize>(arguments, "--minimize", minimize_names, options_.minimize,
                            "By default prefix for coverage, and else none");
    declare_named<Errors>(arguments, "--errors", errors_names, options_.errors,
                          "What to do about failing assertions");
    arguments.flag("--complete", options_.complete, "Lead each test on to a state without successors");
    declare_optional_number(arguments, "--max-length", options_.max_length, "Cut tests at N transitions", 1);
    declare_optional_number(arguments, "--depth", options_.depth, "Traces of at most N events");
    arguments.choice("--distinct", options_.per_process, {{"traces", false}, {"per-process", true}},
                     "What makes two runs two tests");
    declare_optional_number(arguments, "--sample", options_.sample,
                            "Draw N traces, uniformly and without repeats", 1);
    declare_optional_number(arguments, "--shortest", options_.shortest, "Only the N shortest traces", 1);
    arguments.number("--seed", options_.seed, "Seed of the sample");
    arguments.number("--max-tests", options_.max_tests, "Refuse to list more traces (default 10,000,000)", 0,
                     UINT64_MAX - 1);
    declare_relation(arguments, options_.relation, options_.compare);
    arguments.number("--offers", options_.offers, "For ioco: offer up to N exchanges in each gap");
  }

  void declare_goals(Arguments& arguments, testgen::Purposes& purposes) {
    arguments.group("Goals");
    arguments.texts("--goal", "EXPR", purposes.conditions, "Reach a state in which this is true");
    arguments.texts("--witness", "FORMULA", purposes.witnesses, "Satisfy this LTL formula");
    arguments.texts("--trap", "FORMULA", purposes.traps, "Violate this LTL formula");
    arguments.texts("--property", "NAME", purposes.properties, "Violate this ltl block or never claim");
    arguments.texts("--claim", "FILE", purposes.claim_files,
                    "Be accepted by this never claim or HOA automaton");
    arguments.texts("--purpose", "FILE", purposes.automaton_files,
                    "Reach ACCEPT in this .aut file of patterns");
    arguments.flag("--all", options_.all, "Every complete run that meets a goal, not a shortest");
    arguments.flag("--allow-vacuous", purposes.allow_vacuous, "Do not add && <>a to a witness [](a -> b)");
  }

  static void declare_snapshots(Arguments& arguments, suite::ObserveOptions& observe) {
    const auto add_variables = [&observe](const std::string& list) {
      for (std::size_t at = 0; (at = list.find_first_not_of(", ", at)) != std::string::npos;
           at += observe.check.back().size())
        observe.check.push_back(list.substr(at, list.find_first_of(", ", at) - at));
    };
    arguments.custom("--check", "VAR,...", "Compare these variables after each step", add_variables)
        .repeatable();
    arguments.texts("--check-on", "REGEX", observe.check_on, "Compare them only after these events");
  }

  void declare_suite(Arguments& arguments) {
    arguments.group("The suite");
    arguments.text("-o", "DIR", options_.folder, "Its folder").writes(OutputKind::suite);
    arguments.flag("--count", options_.count, "Only count the tests");
    declare_named<testgen::Layout>(arguments, "--format", testgen::layout_names, options_.layout,
                                   "JSON Lines, or a file for each test");
    arguments.flag("--merge", options_.merge, "One file sorted by id, and not one for each rank");
    arguments.flag("--no-alt", options_.no_alt, "List no alternatives: any other output fails a test");
    arguments.number("--max-alt-states", options_.max_alt_states,
                     "Follow at most N states for them (default 20,000)", 1, UINT32_MAX / 2);
  }

  testgen::Options options_;
};

}  // namespace

std::unique_ptr<Subcommand> testgen_command() { return std::make_unique<TestgenCommand>(); }

}  // namespace trawl::cli
