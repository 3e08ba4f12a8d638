#include "jobs/conform/conform.hpp"

#include <fmt/core.h>

#include "engine/net/collectives.hpp"
#include "jobs/common/search_run.hpp"
#include "jobs/suite/ambiguity.hpp"
#include "model/lts/conformance.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

using Remark = iolts::SetModel::Remark;

std::string spaced(const std::vector<std::string>& words, const char* between = " ") {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : between) + word;
  return text;
}

Json value_strings(const iolts::Value& value, std::span<const std::string> names) {
  if (names.empty()) return value.empty() ? "" : value.front().text();
  Json::Object members;
  for (std::size_t i = 0; i < value.size(); ++i) members.emplace_back(names[i], value[i].text());
  return members;
}

void describe_witness(PropertyResult& property, const iolts::Witness& witness,
                      const iolts::System& specification, const ConformOptions& options) {
  constexpr std::size_t most_labels_in_message = 20;
  std::vector<std::string> labels;
  Json::Array exchanges;
  for (const iolts::Witness::Step& step : witness.steps) {
    for (const std::string& name : step.exchanges)
      exchanges.emplace_back(Json::Object{{"before", labels.size()}, {"name", name}});
    labels.push_back(step.label);
  }
  property.verdict = Verdict::violated;
  property.extra = {{"witness", labels}, {"exchanges", std::move(exchanges)}, {"allowed", witness.allowed}};

  const std::string observation = labels.back();
  labels.pop_back();
  const std::string when = labels.empty() ? "at the start"
                           : labels.size() > most_labels_in_message
                               ? "after " + show_count(labels.size(), "label")
                               : "after " + spaced(labels);
  const std::string does = observation == iolts::delta_label ? "be quiet (delta)" : "give " + observation;
  if (witness.required.empty()) {
    property.message = fmt::format("{}, the implementation can {}; the specification allows {}", when, does,
                                   spaced(witness.allowed, " or "));
    return;
  }
  const auto names = specification.value_names(options.relation);
  property.message =
      fmt::format("{}, the implementation can {} with {} {}; the specification requires {}", when, does,
                  names.empty() ? "utility" : "resources", iolts::show(witness.actual, names),
                  iolts::show_bounds(witness.required, options.compare, names));
  Json::Array required;
  for (const iolts::Value& value : witness.required) required.push_back(value_strings(value, names));
  property.extra.emplace_back("actual", value_strings(witness.actual, names));
  property.extra.emplace_back("required", std::move(required));
}

void print_witness(Console& console, const iolts::Witness& witness) {
  std::string text = "\nA shortest witness:\n";
  std::size_t number = 0;
  for (const iolts::Witness::Step& step : witness.steps) {
    for (const std::string& name : step.exchanges)
      text += fmt::format("     (the implementation takes {})\n", name);
    text += fmt::format("{:>4} {}\n", ++number, printable(step.label));
  }
  console.print(text);
}

void report_completion(Session& session, const std::string& input, const ConformOptions& options) {
  if (input.empty()) return;
  Diagnostic lack{{options.implementation},
                  fmt::format("the implementation does not always accept {}", input)};
  if (options.no_complete) throw InputError(lack);
  lack.message += "; where it lacks an input, it is taken to ignore it";
  session.warn(lack);
}

}  // namespace

int run_conform(Session& session, const ConformOptions& options) {
  const auto implementation_text =
      load_model(session, options.reading_of(options.implementation)).specification;
  const auto specification_text =
      load_model(session, options.reading_of(options.specification)).specification;
  session.result().model = options.implementation;
  session.result().extra = {{"specification", options.specification}, {"compare", name_of(options.compare)}};

  suite::ObserveOptions observe = options.observe;
  observe.strict = true;
  observe.drops_unread_resources = options.relation == iolts::Relation::ioco;
  const Request request{.reductions = {.dead_values = true}};
  const iolts::System specification =
      suite::observe(session, *specification_text, options.specification, observe, request);
  const iolts::System implementation =
      suite::observe(session, *implementation_text, options.implementation, observe, request, &specification);
  suite::require_same_directions(implementation, specification);
  if (const auto own = implementation_text->explicit_automaton(); own && !own->menu.empty())
    session.warn(
        {.place = {own->file, own->menu.front().line},
         .message = "the implementation's exchanges are ignored: the specification's apply to both"});

  const iolts::ConformanceModel pairs(implementation, specification, options.relation, options.compare);
  const std::string name = name_of(options.relation);
  SearchRun run(session, pairs, name);
  run.options().scout = false;
  run.options().max_depth = options.depth;
  suite::leave_memory_for_sets(run.options());
  engine::SearchResult found = engine::search(pairs, session.exchange(), run.options());
  found.memory_limit = std::max(found.memory_limit, session.options().search.memory);
  session.result().searches.push_back(run.finish(found));

  const auto remark = [&](Remark kind) { return engine::least_text(session.exchange(), pairs.remark(kind)); };
  if (found.findings[engine::Fault::error]) throw suite::model_error(implementation, remark(Remark::failure));
  report_completion(session, remark(Remark::completion), options);
  if (options.compare == iolts::Compare::all)
    suite::warn_of_ambiguity(session, specification, options.relation, options.depth);

  PropertyResult property{.kind = "conformance", .name = name, .search = name};
  std::optional<iolts::Witness> witness;
  if (const auto& finding = found.findings[engine::Fault::violation]) {
    witness = pairs.explain(finding->path);
    describe_witness(property, *witness, specification, options);
  } else if (const std::string gave_up = remark(Remark::gave_up); !gave_up.empty()) {
    property.reason = gave_up;
    property.advice = {"Raise --max-closure, unless exchanges or silent steps can go on for ever."};
  } else if (found.stop == engine::Stop::depth_limit) {
    property.reason = fmt::format("no violation up to depth {}", *options.depth);
    property.advice = {"Raise --depth, or leave it out."};
  } else {
    conclude(property, found, session);
    if (property.verdict == Verdict::holds) suite::require_events(specification);
    if (property.verdict == Verdict::unknown && found.depth > 0)
      property.reason = fmt::format("no violation up to depth {}; {}", found.depth - 1, property.reason);
    if (property.verdict == Verdict::unknown)
      property.advice = {
          "If gains let a basket grow without end, no search can finish: bound them with a guard."};
  }
  session.announce(std::move(property));
  if (witness) print_witness(session.console(), *witness);
  print_details(session.console(), session.result());
  return exit_code::of(session.result().verdict());
}

}  // namespace trawl
