#include "report/envelope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace trawl {
namespace {

/// In the order of CoveredStatement::Kind.
constexpr std::array<std::string_view, 4> statement_kind_names{"statement", "jump", "end", "must_not_run"};

constexpr std::size_t piece_size = 1 << 16;

void put(Json::Object& object, const char* name, Json value) { object.emplace_back(name, std::move(value)); }

void put_unless_empty(Json::Object& object, const char* name, const std::string& text) {
  if (!text.empty()) put(object, name, text);
}

void put_all(Json::Object& object, const Json::Object& more) {
  object.insert(object.end(), more.begin(), more.end());
}

Json whole_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

std::string string_or_empty(const Json& object, std::string_view name) {
  const Json* const member = object.find(name);
  return member != nullptr ? member->string() : "";
}

std::uint32_t count32(const Json& json) { return static_cast<std::uint32_t>(json.count(UINT32_MAX)); }

Json::Object statement_json(const Statement& statement) {
  Json::Object json;
  put(json, "process", statement.process);
  put(json, "pid", statement.pid);
  put(json, "file", statement.place.file);
  put(json, "line", statement.place.line);
  put(json, "text", statement.text);
  return json;
}

Json values_json(const std::vector<Variable>& variables) {
  Json::Object json;
  for (const Variable& variable : variables)
    json.emplace_back(variable.name, variable.numeric ? Json(Json::Verbatim{variable.text}) : variable.text);
  return json;
}

Json step_json(const Step& step) {
  const StepStory& story = step.story;
  Json::Object json = statement_json(story.parts.empty() ? Statement() : story.parts.front());
  put(json, "choice", step.choice);
  put(json, "changes", values_json(step.changes));
  if (!step.removed.empty()) put(json, "removed", step.removed);
  if (story.parts.size() > 1) {
    Json::Array parts;
    for (const Statement& part : story.parts) parts.emplace_back(statement_json(part));
    put(json, "parts", std::move(parts));
  }
  put_unless_empty(json, "output", story.output);
  Json::Array messages;
  for (const Message& message : story.messages)
    messages.emplace_back(Json::Object{{"pid", message.pid},
                                       {"action", message.sent ? "send" : "receive"},
                                       {"channel", message.channel},
                                       {"fields", message.fields}});
  if (!messages.empty()) put(json, "messages", std::move(messages));
  return json;
}

Json positions_json(const std::vector<Position>& positions) {
  Json::Array json;
  for (const Position& position : positions) {
    Json::Object entry = statement_json(position.next);
    put(entry, "may_stop", position.may_stop);
    json.emplace_back(std::move(entry));
  }
  return json;
}

Trace trace_from(const Json& json) {
  Trace trace{.path = {.initial = count32(json["initial"])},
              .shortest = json["shortest"].boolean(),
              .temporal = json["temporal"].boolean(),
              .claim = json["claim"].string(),
              .fair = json["fair"].boolean(),
              .variant = string_or_empty(json, "variant")};
  for (const Json& step : json["steps"].array()) trace.path.choices.push_back(count32(step["choice"]));
  if (!json["loop"].is_null()) trace.path.loop = count32(json["loop"]);
  return trace;
}

/// The member "steps" from its value on, and the members that follow it.
void write_steps(const Trace& trace, StepDetail detail, const TextSink& sink, const Hurry& hurry) {
  const std::vector<std::uint32_t>& choices = trace.path.choices;
  std::optional<Narrator> narrator;
  if (detail == StepDetail::story) narrator.emplace(*trace.model, trace.path.initial);
  const std::string start = narrator ? values_json(narrator->variables()).compact() : "";
  std::size_t told = 0;
  std::string text = "[";
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) text += ',';
    if (narrator && told == i && !(hurry && hurry())) {
      text += "\n     " + step_json(narrator->tell(choices[told++])).compact();
    } else {
      text += fmt::format(R"({{"choice":{}}})", choices[i]);
    }
    if (text.size() >= piece_size) sink(std::exchange(text, {}));
  }
  text += ']';
  if (narrator) {
    text += ",\n    \"start_values\": " + start;
    text += told == choices.size() ? ",\n    \"values\": " + values_json(narrator->variables()).compact()
                                   : fmt::format(",\n    \"told\": {}", told);
    if (told == choices.size())
      text += ",\n    \"positions\": " + positions_json(narrator->positions()).compact();
  }
  sink(text);
}

void write_unreached(const std::vector<CoveredStatement>& statements, const TextSink& sink) {
  std::string text = "[";
  for (const CoveredStatement& statement : statements) {
    text += &statement == statements.data() ? "\n  " : ",\n  ";
    text += Json(Json::Object{{"file", statement.place.file},
                              {"line", statement.place.line},
                              {"process", statement.process},
                              {"text", statement.text},
                              {"kind", statement_kind_names.at(static_cast<std::size_t>(statement.kind))}})
                .compact();
    if (text.size() >= piece_size) sink(std::exchange(text, {}));
  }
  sink(text + ']');
}

/// Writes a value that may be far larger as text than in memory.
using LongValue = std::function<void(const TextSink&)>;

struct Rendering {
  StepDetail detail = StepDetail::story;
  Hurry hurry;
  /// If set, long values are left for later, and a placeholder stands for each.
  std::vector<LongValue>* postponed = nullptr;

  /// No JSON text has this byte.
  static constexpr char placeholder = '\1';

  [[nodiscard]] Json of(LongValue value) const {
    std::string text;
    if (postponed == nullptr) {
      value([&](std::string_view piece) { text += piece; });
    } else {
      postponed->push_back(std::move(value));
      text = placeholder;
    }
    return Json::Verbatim{std::move(text)};
  }
};

Json trace_json(const Trace& trace, const Rendering& rendering) {
  Json::Object json;
  put(json, "shortest", trace.shortest);
  put(json, "loop", trace.path.loop ? Json(*trace.path.loop) : Json());
  put(json, "temporal", trace.temporal);
  put(json, "claim", trace.claim);
  put(json, "fair", trace.fair);
  put_unless_empty(json, "variant", trace.variant);
  put(json, "initial", trace.path.initial);
  put(json, "steps", rendering.of([&](const TextSink& sink) {
    write_steps(trace, rendering.detail, sink, rendering.hurry);
  }));
  return json;
}

Json property_json(const PropertyResult& property, const Rendering& rendering) {
  Json::Object json{{"kind", property.kind}, {"name", property.name}, {"verdict", name_of(property.verdict)}};
  put_unless_empty(json, "formula", property.text);
  put_unless_empty(json, "message", property.message);
  put_unless_empty(json, "reason", property.reason);
  put_unless_empty(json, "search", property.search);
  if (!property.advice.empty()) put(json, "advice", property.advice);
  put_all(json, property.extra);
  if (property.trace) put(json, "trace", trace_json(*property.trace, rendering));
  return json;
}

Json search_json(const SearchReport& search) {
  Json::Object json;
  put(json, "name", search.name);
  put(json, "complete", search.complete);
  put(json, "exact", search.exact);
  put(json, "stop", name_of(search.stop));
  put(json, "saved", search.saved);
  put(json, "states", search.states);
  put(json, "transitions", search.transitions);
  put(json, "depth", search.depth);
  put(json, "seconds", whole_microseconds(search.seconds));
  put(json, "store_bytes", search.store_bytes);
  put(json, "resumed_states", search.resumed_states);
  put(json, "backend", search.backend);
  put(json, "notes", search.notes);
  put_all(json, search.extra);
  Json::Array ranks;
  for (const RankReport& rank : search.ranks)
    ranks.emplace_back(
        Json::Object{{"states", rank.states},
                     {"bytes_sent", rank.bytes_sent},
                     {"working_seconds", whole_microseconds(rank.working_seconds)},
                     {"waiting_seconds", whole_microseconds(rank.waiting_seconds)},
                     {"communicating_seconds", whole_microseconds(rank.communicating_seconds)}});
  put(json, "per_rank", std::move(ranks));
  return json;
}

/// What `json` has beyond the members that we have understood.
Json::Object other_members(const Json& json, const Json& understood) {
  Json::Object others;
  for (const auto& [name, value] : json.object())
    if (understood.find(name) == nullptr && name != "trace") others.emplace_back(name, value);
  return others;
}

Verdict verdict_from(const Json& json) {
  for (const Verdict verdict : {Verdict::holds, Verdict::unknown, Verdict::violated})
    if (json.string() == name_of(verdict)) return verdict;
  throw JsonError("expected a verdict");
}

PropertyResult property_from(const Json& json) {
  PropertyResult property{.kind = json["kind"].string(),
                          .name = json["name"].string(),
                          .verdict = verdict_from(json["verdict"]),
                          .text = string_or_empty(json, "formula"),
                          .message = string_or_empty(json, "message"),
                          .reason = string_or_empty(json, "reason"),
                          .search = string_or_empty(json, "search")};
  if (const Json* const advice = json.find("advice")) property.advice = advice->strings();
  property.extra = other_members(json, property_json(property, {}));
  if (const Json* const trace = json.find("trace")) property.trace = trace_from(*trace);
  return property;
}

SearchReport search_from(const Json& json) {
  SearchReport search{.name = json["name"].string(),
                      .complete = json["complete"].boolean(),
                      .exact = json["exact"].boolean(),
                      .stop = search_end_named(json["stop"].string()),
                      .saved = json["saved"].boolean(),
                      .states = json["states"].count(),
                      .transitions = json["transitions"].count(),
                      .depth = json["depth"].count(),
                      .seconds = json["seconds"].number(),
                      .store_bytes = json["store_bytes"].count(),
                      .resumed_states = json["resumed_states"].count(),
                      .backend = json["backend"].string(),
                      .notes = json["notes"].strings()};
  for (const Json& rank : json["per_rank"].array())
    search.ranks.push_back({rank["states"].count(), rank["bytes_sent"].count(),
                            rank["working_seconds"].number(), rank["waiting_seconds"].number(),
                            rank["communicating_seconds"].number()});
  search.extra = other_members(json, search_json(search));
  return search;
}

CoveredStatement unreached_from(const Json& json) {
  const auto* const kind = std::ranges::find(statement_kind_names, json["kind"].string());
  return {json["process"].string(),
          {json["file"].string(), count32(json["line"])},
          json["text"].string(),
          static_cast<CoveredStatement::Kind>(
              kind != statement_kind_names.end() ? kind - statement_kind_names.begin() : 0)};
}

Json error_json(const Diagnostic& error, int code) {
  Json::Object json = to_json(error).object();
  put(json, "exit_code", code);
  return json;
}

Json envelope_json(const Result& result, const Rendering& rendering) {
  Json::Object json{{"format", result_format}, {"command", result.command}, {"model", result.model}};
  if (result.error) {
    Json::Array errors(1, error_json(*result.error, result.error_code));
    for (const Diagnostic& error : result.further_errors)
      errors.push_back(error_json(error, result.error_code));
    put(json, "error", errors.front());
    put(json, "errors", std::move(errors));
  } else if (result.judged) {
    put(json, "verdict", name_of(result.verdict()));
  }
  put(json, "threads", result.threads);
  put(json, "ranks", result.ranks);

  Json::Array properties;
  for (const PropertyResult& property : result.properties)
    properties.push_back(property_json(property, rendering));
  put(json, "properties", std::move(properties));
  Json::Array searches;
  for (const SearchReport& search : result.searches) searches.push_back(search_json(search));
  put(json, "searches", std::move(searches));
  if (result.unreached)
    put(json, "unreached",
        rendering.of([&](const TextSink& sink) { write_unreached(*result.unreached, sink); }));
  Json::Array warnings;
  for (const Diagnostic& warning : result.warnings) warnings.push_back(to_json(warning));
  put(json, "warnings", std::move(warnings));
  put_all(json, result.extra);
  return json;
}

}  // namespace

Json to_json(const Trace& trace, StepDetail detail) { return trace_json(trace, {detail}); }

Json to_json(const Diagnostic& diagnostic) {
  const Place& place = diagnostic.place;
  Json::Object json{{"file", place.file}, {"line", place.line}, {"column", place.column}};
  put(json, "end_column", end_column(diagnostic));
  put(json, "message", diagnostic.message);
  put_unless_empty(json, "source", diagnostic.source_line);
  put_unless_empty(json, "hint", diagnostic.hint);
  return json;
}

Json envelope(const Result& result, StepDetail detail) { return envelope_json(result, {detail}); }

void write_envelope(const Result& result, const TextSink& sink, const Hurry& hurry) {
  std::vector<LongValue> postponed;
  const Rendering rendering{.hurry = hurry, .postponed = &postponed};
  const std::string text = envelope_json(result, rendering).indented();
  std::string_view rest = text;
  for (const LongValue& value : postponed) {
    const std::size_t place = rest.find(Rendering::placeholder);
    sink(rest.substr(0, place));
    rest.remove_prefix(place + 1);
    value(sink);
  }
  sink(rest);
}

Json parse_envelope(std::string_view text) {
  Json json = Json::parse(text, [](std::string_view name) {
    return name == "changes" || name == "parts" || name == "messages" || name == "output" || name == "pid";
  });
  const std::uint64_t format = json["format"].count();
  if (format > result_format)
    throw JsonError(fmt::format("format {} needs a later version of trawl", format));
  return json;
}

Result result_from(const Json& json) {
  Result result{json["command"].string(), json["model"].string(), json["threads"].count(),
                json["ranks"].count()};
  if (const Json* const error = json.find("error")) {
    result.error = diagnostic_from(*error);
    result.error_code = static_cast<int>((*error)["exit_code"].count(255));
  }
  if (const Json* const errors = json.find("errors"))
    for (std::size_t i = 1; i < errors->array().size(); ++i)
      result.further_errors.push_back(diagnostic_from(errors->array()[i]));
  result.judged = json.find("verdict") != nullptr;
  result.at_best = result.judged ? verdict_from(json["verdict"]) : Verdict::unknown;
  for (const Json& property : json["properties"].array())
    result.properties.push_back(property_from(property));
  for (const Json& search : json["searches"].array()) result.searches.push_back(search_from(search));
  for (const Json& warning : json["warnings"].array()) result.warnings.push_back(diagnostic_from(warning));
  if (const Json* const unreached = json.find("unreached")) {
    result.unreached.emplace();
    for (const Json& statement : unreached->array()) result.unreached->push_back(unreached_from(statement));
  }
  return result;
}

Diagnostic diagnostic_from(const Json& json) {
  const std::uint32_t column = count32(json["column"]);
  const Json* const end = json.find("end_column");
  return {.place = {json["file"].string(), count32(json["line"]), column},
          .message = json["message"].string(),
          .source_line = string_or_empty(json, "source"),
          .hint = string_or_empty(json, "hint"),
          .length = end == nullptr ? 0 : std::max(count32(*end), column) - column};
}

}  // namespace trawl
