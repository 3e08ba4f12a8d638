#include "jobs/testgen/run_formats.hpp"

#include <fmt/core.h>

#include <utility>

#include "jobs/suite/runs.hpp"
#include "jobs/suite/values.hpp"
#include "model/replay.hpp"

namespace trawl::testgen {
namespace {

using iolts::Configurations;

/// The fields of the message that the event stands for, if it is one: `name!1,2`.
std::vector<std::string> fields_of(std::string_view label, const StepStory& story) {
  for (const Message& message : story.messages) {
    std::string fields;
    for (const std::string& field : message.fields) fields += (fields.empty() ? "" : ",") + field;
    if (label.ends_with('!' + fields) || label.ends_with('?' + fields)) return message.fields;
  }
  return {};
}

Json picks_of(const std::vector<std::string>& fields, std::size_t count) {
  Json::Object picks;
  for (std::size_t i = 0; i < count; ++i) {
    const Json value = i < fields.size() ? suite::scalar_json(fields[i], suite::Integers::tagged)
                                         : Json(Json::Object{{"#tup", Json::Array()}});
    picks.emplace_back(fmt::format("arg{}", i + 1),
                       Json::Object{{"tag", i < fields.size() ? "Some" : "None"}, {"value", value}});
  }
  return picks;
}

}  // namespace

std::vector<std::uint32_t> run_with_trace(Configurations& graph, const RunFilter& filter,
                                          const Alphabet& alphabet, std::string_view trace) {
  std::vector<Configurations::SymbolId> wanted;
  for (std::size_t step = 0; step < alphabet.length(trace); ++step) {
    const iolts::Symbol symbol = alphabet.symbol(alphabet.at(trace, step));
    wanted.push_back(graph.symbol_id(iolts::Symbol{symbol.label, symbol.kind, symbol.snapshot}.encode()));
  }
  return suite::find_run(
      graph, wanted.size(),
      [&](std::size_t step, Configurations::SymbolId symbol) { return symbol == wanted[step]; },
      [&](Configurations::Id id) {
        return graph.is_end(id) && (!filter.goals || !filter.goals(graph.state(id)).empty());
      });
}

std::string printed_text(const Model& model, const std::vector<std::uint32_t>& run) {
  const auto describer = model.describer();
  Walker walker(model);
  std::string text;
  for (const std::uint32_t choice : run) {
    if (walker.has_state()) text += describer->step(walker.state(), choice).output;
    walker.take(choice);
  }
  return text;
}

std::string informal_trace(const iolts::System& system, const Candidate& test, std::size_t steps,
                           const std::vector<std::string>& variables) {
  struct Row {
    Json::Object values;
    std::string action;
    std::vector<std::string> fields;
  };
  const auto describer = system.model->describer();
  Walker walker(*system.model);
  const auto values = [&] {
    std::vector<Variable> all = describer->variables(walker.state());
    if (!variables.empty()) return suite::snapshot_of(all, variables, suite::Integers::tagged);
    std::erase_if(all, suite::is_local);
    return suite::nested(all, suite::Integers::tagged);
  };

  walker.take(test.run.front());
  std::vector<Row> rows{{values(), "init"}};
  std::size_t most_fields = 0;
  for (const std::uint32_t choice : std::span(test.run).subspan(1)) {
    const std::size_t first = rows.size();
    const std::vector<Event> events = walker.successors().events(walker.edges()[choice]);
    const StepStory story = events.empty() ? StepStory{} : describer->step(walker.state(), choice);
    for (const Event& event : events) {
      const std::string_view label = iolts::Symbol::decode(event.label).label;
      rows.push_back({{}, std::string(label), fields_of(label, story)});
      most_fields = std::max(most_fields, rows.back().fields.size());
    }
    walker.take(choice);
    for (Row& row : std::span(rows).subspan(first)) row.values = values();
  }
  rows.resize(steps + 1);  // a bound on the depth may cut a transition short

  Json::Array names, states;
  for (const auto& member : rows.front().values) names.emplace_back(member.first);
  names.insert(names.end(), {"mbt::actionTaken", "mbt::nondetPicks"});
  for (Row& row : rows) {
    row.values.emplace(row.values.begin(), "#meta", Json::Object{{"index", states.size()}});
    row.values.emplace_back("mbt::actionTaken", row.action);
    row.values.emplace_back("mbt::nondetPicks", picks_of(row.fields, most_fields));
    states.emplace_back(std::move(row.values));
  }
  Json::Object file{{"#meta", Json::Object{{"format", "ITF"}, {"source", system.file}}},
                    {"vars", std::move(names)},
                    {"states", std::move(states)}};
  if (test.loop) file.emplace_back("loop", *test.loop);
  return Json(std::move(file)).compact() + '\n';
}

}  // namespace trawl::testgen
