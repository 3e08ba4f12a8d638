#include "report/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"

namespace trawl {
namespace {

void print_counterexample(Console& console, const PropertyResult& property,
                          const ReplayCommand& replay_command, const TraceView& view) {
  const Trace& trace = *property.trace;
  console.print(fmt::format(
      "\n{} ({}{}):\n",
      console.paint(Tone::strong,
                    (property.verdict == Verdict::holds ? "Scenario for " : "Counterexample for ") +
                        printable(property.name)),
      show_count(trace.path.choices.size(), "step"), trace.shortest ? ", as short as can be" : ""));
  print_trace(console, trace, view, replay_command ? replay_command(property) : "");
  for (const std::string& sentence : property.advice) console.print(printable(sentence) + '\n');
}

void print_unreached(Console& console, const std::vector<CoveredStatement>& statements) {
  constexpr std::size_t most_listed = 20;
  std::string lines;
  std::size_t count = 0;
  for (const CoveredStatement& statement : statements) {
    // A process that never ends, or an `assert(false)` that never runs, is as its author meant it.
    if (statement.kind != CoveredStatement::Kind::ordinary || ++count > most_listed) continue;
    lines += printable(fmt::format("  {}:{}: {}  {}", statement.place.file, statement.place.line,
                                   statement.process, statement.text)) +
             '\n';
  }
  if (count > most_listed)
    lines += fmt::format("  ... and {} more, which --json lists\n", count - most_listed);
  if (count > 0)
    console.print(fmt::format("\n{}\n{}", console.paint(Tone::strong, "Never executed:"), lines));
}

void print_search(Console& console, const SearchReport& search) {
  std::string line =
      fmt::format("{}: {}, {}, depth {}, {}, {}", printable(search.name), show_count(search.states, "state"),
                  show_count(search.transitions, "transition"), show_count(search.depth),
                  show_size(search.store_bytes), show_duration(Seconds(search.seconds)));
  if (search.resumed_states > 0) line += ", resumed at " + show_count(search.resumed_states, "state");
  if (!search.complete) line += " (not complete)";
  console.print(console.paint(Tone::faint, line) + '\n');
  for (const std::string& note : search.notes)
    console.print(console.paint(Tone::faint, "  " + printable(note)) + '\n');
}

void print_profile(Console& console, const SearchReport& search) {
  constexpr std::size_t most_listed = 5;
  const Json profile(search.extra);
  if (profile.find("variables") == nullptr) return;
  const auto first_of = [&](const char* name) {
    const Json::Array& all = profile[name].array();
    return std::span(all).first(std::min(all.size(), most_listed));
  };
  std::string variables;
  for (const Json& variable : first_of("variables")) {
    if (variable["values"].count() < 2) break;
    variables += fmt::format("  {:>9}  {}", show_count(variable["values"].count()),
                             printable(variable["name"].string()));
    if (variable.find("least") != nullptr)
      variables +=
          fmt::format(", from {} to {}", variable["least"].integer(), variable["greatest"].integer());
    if (variable.find("most_messages") != nullptr)
      variables += ", with up to " + show_count(variable["most_messages"].count(), "message");
    variables += '\n';
  }
  std::string statements;
  for (const Json& entry : first_of("statements")) {
    const std::uint64_t line = entry["line"].count();
    const std::string place = line == 0 ? "" : fmt::format("{}:{}: ", entry["file"].string(), line);
    statements += printable(fmt::format("  {:>8.0f}%  {}{}  {}", 100 * entry["share"].number(), place,
                                        entry["process"].string(), entry["text"].string())) +
                  '\n';
  }
  const std::uint64_t sampled = profile["sampled_states"].count();
  const std::string among = sampled < search.states ? "a sample of " + show_count(sampled, "state")
                                                    : "all " + show_count(sampled, "state");
  if (!variables.empty())
    console.print(fmt::format(
        "\n{}\n{}",
        console.paint(Tone::strong, fmt::format("Most values, in {} of {}:", among, printable(search.name))),
        variables));
  if (!statements.empty())
    console.print(
        fmt::format("{}\n{}", console.paint(Tone::strong, "Most steps to new states:"), statements));
}

void print_advice(Console& console, const std::vector<PropertyResult>& properties) {
  std::vector<std::string_view> given;
  for (const PropertyResult& property : properties) {
    if (property.trace) continue;
    for (const std::string& sentence : property.advice) {
      if (std::ranges::count(given, sentence) > 0) continue;
      if (given.empty())
        console.print(fmt::format("\n{}\n", console.paint(Tone::strong, "What to try next:")));
      given.push_back(sentence);
      console.print(fmt::format("  {}\n", printable(sentence)));
    }
  }
}

}  // namespace

std::string painted(const Console& console, Verdict verdict) {
  const Tone tone = verdict == Verdict::holds      ? Tone::good
                    : verdict == Verdict::violated ? Tone::bad
                                                   : Tone::doubtful;
  return console.paint(tone, fmt::format("{:<8}", name_of(verdict)));
}

void print_verdict(Console& console, const PropertyResult& property) {
  const std::string& detail = property.verdict == Verdict::violated  ? property.message
                              : property.verdict == Verdict::unknown ? property.reason
                              : property.kind == "reach"             ? property.message
                                                                     : property.text;
  console.print(fmt::format("{}  {}{}{}\n", painted(console, property.verdict), printable(property.name),
                            detail.empty() ? "" : ": ", printable(detail)));
}

void print_details(Console& console, const Result& result, const ReplayCommand& replay_command,
                   const TraceView& view) {
  for (const PropertyResult& property : result.properties)
    if (property.trace) print_counterexample(console, property, replay_command, view);
  if (result.unreached) print_unreached(console, *result.unreached);
  if (!result.searches.empty()) console.print("\n");
  for (const SearchReport& search : result.searches) print_search(console, search);
  for (const SearchReport& search : result.searches) print_profile(console, search);
  print_advice(console, result.properties);
}

}  // namespace trawl
