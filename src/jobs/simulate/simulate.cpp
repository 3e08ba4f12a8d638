#include "jobs/simulate/simulate.hpp"

#include <fmt/core.h>

#include <random>

#include "jobs/check/record.hpp"
#include "jobs/check/replay.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/simulate/prompt.hpp"
#include "jobs/simulate/run_summary.hpp"
#include "report/envelope.hpp"

namespace trawl {
namespace {

class Simulation {
 public:
  Simulation(Console& console, std::shared_ptr<const Model> model, const SimulateOptions& options,
             std::uint64_t seed)
      : console_(console),
        options_(options),
        printer_(console, options.view),
        random_(seed),
        trace_{std::move(model)} {
    trace_.path.initial = draw(Walker(*trace_.model).edges());
    rewind(0);
    for (const CoveredStatement& statement : trace_.model->statements())
      printer_.make_room({statement.process, 0, statement.place, statement.text});
  }

  /// Returns why it has ended, in the words of the JSON.
  std::string_view run() {
    for (std::uint16_t flags = narrator_->start().flags;;) {
      if ((flags & edge_flag::assertion) != 0)
        fault_ = engine::Fault::assertion;
      else if ((flags & (edge_flag::error | edge_flag::violation)) != 0)
        fault_ = engine::Fault::error;
      else if (walker().expansion() == Expansion::deadlock)
        fault_ = engine::Fault::deadlock;
      if (fault_) return "violation";
      if ((flags & edge_flag::gave_up) != 0 || interrupt_flag()) return "interrupted";
      if (walker().edges().empty()) return "end";
      if (walker().steps() >= options_.steps) return "steps";
      const std::optional<std::uint32_t> choice = choose();
      if (!choice) return "quit";
      trace_.path.choices.push_back(*choice);
      if (console_.prints()) {
        const Step step = narrator_->tell(*choice);
        printer_.print(walker().steps(), step);
        flags = step.flags;
      } else {
        flags = walker().take(*choice).flags;
      }
    }
  }

  void print_last_state() {
    printer_.print_hidden_count();
    printer_.print_values("Final values", narrator_->variables());
    if (fault_ == engine::Fault::deadlock)
      printer_.print_positions("Where each process waits", narrator_->positions());
  }

  [[nodiscard]] StateView last_state() { return walker().state(); }
  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] std::optional<engine::Fault> fault() const { return fault_; }

 private:
  Walker& walker() { return narrator_->walker(); }

  /// The standard's distributions differ between libraries, and a seed must mean the same run everywhere.
  std::uint32_t draw(std::span<const Edge> edges) {
    // A last edge that gives up stands for steps that the model has left out, and one run needs none of them.
    const std::size_t count =
        edges.size() - (edges.size() > 1 && edges.back().flags == edge_flag::gave_up ? 1 : 0);
    return count < 2 ? 0 : static_cast<std::uint32_t>(random_() % count);
  }

  void rewind(std::size_t steps) {
    trace_.path.choices.resize(steps);
    narrator_.emplace(*trace_.model, trace_.path.initial);
    for (const std::uint32_t choice : trace_.path.choices) walker().take(choice);
  }

  std::optional<std::uint32_t> choose() {
    if (!options_.interactive || walker().edges().size() == 1) return draw(walker().edges());
    while (left_to_chance_ == 0) {
      const Answer answer = ask_for_step(console_, *narrator_);
      if (answer.kind == Answer::Kind::quit) return std::nullopt;
      if (answer.kind == Answer::Kind::back) {
        go_back();
        continue;
      }
      asked_at_.push_back(walker().steps());
      if (answer.kind == Answer::Kind::take) return answer.number;
      left_to_chance_ = answer.number;
    }
    --left_to_chance_;
    return draw(walker().edges());
  }

  void go_back() {
    if (asked_at_.empty()) return printer_.interject("This is the first choice.");
    rewind(asked_at_.back());
    asked_at_.pop_back();
    printer_.interject(fmt::format("Back to the choice of step {}.", walker().steps() + 1));
  }

  Console& console_;
  const SimulateOptions& options_;
  StepPrinter printer_;
  std::mt19937_64 random_;
  Trace trace_;
  std::optional<Narrator> narrator_;
  std::optional<engine::Fault> fault_;
  std::vector<std::size_t> asked_at_;
  std::uint32_t left_to_chance_ = 0;
};

}  // namespace

int run_simulate(Session& session, const SimulateOptions& options) {
  if (options.interactive && session.options().json == "-")
    throw InputError("--interactive needs the standard output that --json - takes",
                     "give --json a file name");
  const LoadedModel model = load_model(session, options.model);
  if (options.all && (options.interactive || options.seed || options.steps != SimulateOptions().steps ||
                      options.view.show != Show::steps || !options.view.filter.is_empty()))
    throw InputError(
        "--all makes every run, so --seed, --steps, --show, filters and --interactive do not apply");
  const RunSummary* const own_summary = toolkit_of(*model.language).run_summary;
  if (options.all && (own_summary == nullptr || !own_summary->can_report_all(*model.specification)))
    throw InputError(fmt::format("--all is for {} with --send",
                                 titles_of([](const Toolkit& kit) { return kit.run_summary != nullptr; })),
                     "`check` explores every run of any model");
  if (options.all) return own_summary->report_all_runs(session, *model.specification);
  const std::uint64_t seed = options.seed ? *options.seed : std::random_device()() % 1'000'000;
  Console& console = session.console();
  Simulation simulation(console, interpreted_model(session, *model.specification), options, seed);
  // At a prompt, Ctrl-C should simply end the program.
  if (!options.interactive) catch_interrupts();
  const std::string_view end = simulation.run();
  simulation.print_last_state();
  if (own_summary != nullptr) own_summary->report_run(session, *model.specification, simulation.last_state());

  Result& result = session.result();
  if (end != "interrupted") warn_along(session, simulation.trace());
  // One run proves nothing of the others.
  result.at_best = Verdict::unknown;
  std::string summary;
  if (const std::optional<engine::Fault> fault = simulation.fault()) {
    PropertyResult property = safety_violation(*fault, simulation.trace());
    if (*fault == engine::Fault::assertion) property.name = model.specification->terms().assertions;
    if (options.view.show == Show::output) {
      summary = printable(property.message) + '\n';
      result.properties.push_back(std::move(property));
    } else {
      session.announce(std::move(property));
    }
  }
  const std::string steps = show_count(simulation.trace().path.choices.size(), "step");
  summary += end == "steps" ? fmt::format("Stopped after {}; --steps allows more.", steps)
                            : fmt::format("The run {} after {}.", end == "end" ? "ended" : "stopped", steps);
  summary += options.interactive ? "\n" : fmt::format(" --seed {} repeats it.\n", seed);
  if (options.view.show == Show::output)
    console.remark(summary);
  else
    console.print(summary);

  if (!session.options().json.empty()) {
    result.extra.emplace_back("input", input_record(model));
    result.extra.emplace_back(
        "run", Json::Object{
                   {"seed", seed}, {"end", end}, {"trace", to_json(simulation.trace(), StepDetail::story)}});
  }
  return simulation.fault() || end == "interrupted" ? exit_code::of(result.verdict()) : 0;
}

}  // namespace trawl
