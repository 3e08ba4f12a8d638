#include "jobs/testgen/summary.hpp"

#include <fmt/core.h>

namespace trawl::testgen {
namespace {

constexpr std::size_t most_goals_listed = 50;

void print_coverage(Console& console, const Options& options, const suite::Coverage& coverage) {
  console.print(fmt::format(
      "{} of {} covered{}\n", show_count(coverage.covered), show_count(coverage.goals, "goal"),
      coverage.silent == 0 ? ""
                           : fmt::format(", and {} more without any event", show_count(coverage.silent))));
  const char* const why = options.sample  ? "not in the sample"
                          : options.depth ? "not met within the depth"
                                          : "cannot be met";
  for (std::size_t i = 0; i < std::min(coverage.uncovered.size(), most_goals_listed); ++i)
    console.print(fmt::format("  {}: {}\n", why, printable(coverage.uncovered[i])));
  if (coverage.uncovered.size() > most_goals_listed) console.print("  ... the manifest lists all\n");
}

bool has_stimulus(const Alphabet& alphabet) {
  for (std::uint32_t letter = 0; letter < alphabet.size(); ++letter)
    if (alphabet.symbol(letter).kind == iolts::Symbol::Kind::input) return true;
  return false;
}

}  // namespace

std::string with_commas(std::string digits) {
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

void report_count(Session& session, const std::string& count) {
  session.console().clear_progress();
  session.result().extra.emplace_back("tests", count);
  session.console().print(fmt::format("{} test{}\n", with_commas(count), count == "1" ? "" : "s"));
}

void report_suite(Session& session, const Options& options, const suite::Manifest& manifest,
                  const ChosenTests& chosen, bool is_concrete) {
  session.result().extra = {{"tests", std::to_string(manifest.tests)},
                            {"digest", manifest.digest},
                            {"steps", manifest.steps},
                            {"empty_traces", manifest.empty_traces},
                            {"goals", manifest.coverage.json()}};
  if (is_concrete) session.result().extra.emplace_back("spurious", chosen.spurious);

  Console& console = session.console();
  console.clear_progress();
  console.print(fmt::format("{}, {} in {}\ndigest {}\n", show_count(manifest.tests, "test"),
                            show_count(manifest.steps, "step"), printable(options.folder), manifest.digest));
  if (chosen.goals.kind != Goals::Kind::none) print_coverage(console, options, manifest.coverage);
  if (manifest.empty_traces != 0)
    console.print(fmt::format("{} without events dropped\n", show_count(manifest.empty_traces, "run")));
  if (manifest.tests == 0 && manifest.empty_traces != 0)
    session.warn(
        {.message = "the suite is empty, as no run has an event",
         .hint = "choose events with --observe print, --observe chan=NAME or --observe change=VARIABLE"});
  // The other formats do not say which events are stimuli.
  if (manifest.tests != 0 && options.layout == Layout::jsonl && !is_concrete &&
      !has_stimulus(chosen.alphabet))
    session.warn({.message = "no test has a stimulus, so the suite only watches the program",
                  .hint = options.observe.input.empty()
                              ? "--input REGEX marks the events that a test gives to the program"
                              : "no event of the tests matches --input"});
}

}  // namespace trawl::testgen
