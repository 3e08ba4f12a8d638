#include "jobs/log/fields.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "jobs/log/dates.hpp"
#include "jobs/log/names.hpp"

namespace trawl::logs {
namespace {

/// By Field, the names that `--field` takes: those of assertions, then those of contracts.
constexpr std::array<std::array<std::string_view, 2>, field_count> option_names{{{"time", "ts"},
                                                                                 {"key", "instance"},
                                                                                 {"event", "type"},
                                                                                 {"from", "originator"},
                                                                                 {"to", "responder"},
                                                                                 {"args", "args"},
                                                                                 {"status", "status"}}};

/// By Field, what tables call it, the likeliest first. A monitor's own name comes before all but XES's.
const std::array<std::vector<std::string_view>, field_count> usual_names{{
    {"time:timestamp", "timestamp", "@timestamp", "time", "ts", "datetime", "complete timestamp",
     "event time:timestamp", "date"},
    {"case:concept:name", "case id", "case", "key", "instance", "trace id"},
    {"concept:name", "event concept:name", "event", "activity", "event name", "activity name", "type"},
    {"", "from", "originator", "sender"},
    {"", "to", "responder", "receiver", "recipient"},
    {"", "args"},
    {"", "status", "outcome"},
}};

/// OpenTelemetry's attributes are read by their own names, which a user may qualify.
std::string_view unqualified(std::string_view path) {
  for (const std::string_view prefix : {"resource.", "attributes."})
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  return path;
}

}  // namespace

std::string_view name_of(Field field) { return option_names[number_of(field)][0]; }

bool is_usual_name(std::string_view name, Field field) {
  return std::ranges::any_of(usual_names[number_of(field)],
                             [name](std::string_view usual) { return has_same_letters(name, usual); });
}

void LogOptions::add_field(const std::string& text) {
  const std::size_t equals = text.find('=');
  for (std::size_t field = 0; field < field_count && equals != text.npos; ++field)
    if (std::ranges::count(option_names[field], text.substr(0, equals)) != 0)
      return void(paths[field] = text.substr(equals + 1));
  throw InputError("expected time, key, event, from, to, args or status, then = and a path");
}

void LogOptions::add_renaming(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == text.npos || equals == 0 || equals + 1 == text.size())
    throw InputError("expected a name of the log, then = and the name that it stands for");
  renamed[text.substr(0, equals)] = text.substr(equals + 1);
}

Fields::Fields(LogOptions options, const Names& names) : options_(std::move(options)) {
  for (std::size_t field = 0; field < field_count; ++field) {
    paths_[field] = options_.paths[field].value_or(std::string(names[field]));
    if (names[field].empty() && !paths_[field].empty())
      throw InputError(fmt::format("this kind of monitor has no use for --field {}", option_names[field][0]));
  }
  for (const std::string& pattern : options_.hidden)
    if (const auto& made = hidden_.emplace_back(std::make_shared<RE2>(pattern, RE2::Quiet)); !made->ok())
      throw InputError(fmt::format("--hide: '{}' is no regular expression: {}", pattern, made->error()));
}

bool Fields::is_read(std::string_view member) const { return std::ranges::count(paths_, member) != 0; }

bool Fields::matches_hidden(std::string_view event) const {
  return std::ranges::any_of(hidden_, [event](const auto& pattern) {
    return RE2::PartialMatch({event.data(), event.size()}, *pattern);
  });
}

std::optional<std::size_t> Fields::rank(std::string_view name, Field field) const {
  const std::string& own = path(field);
  if (own.empty() || name.empty()) return {};
  if (is_promised(field)) {
    if (name == own) return 0;
    return has_same_letters(name, own) || name == unqualified(own) ? std::optional(1) : std::nullopt;
  }
  if (name == own) return 1;
  // A column that the user has named for one field is not guessed to be another.
  if (is_read(name)) return {};
  if (has_same_letters(name, own)) return 2;
  const std::vector<std::string_view>& usual = usual_names[number_of(field)];
  for (std::size_t i = 0; i < usual.size(); ++i)
    if (!usual[i].empty() && has_same_letters(name, usual[i])) return i == 0 ? 0 : i + 2;
  return {};
}

void Fields::refuse_misplaced(const Value& object, Field field, const Line& line) const {
  for (const Value& member : object)
    if (member.name != path(field) && rank(member.name, field))
      line.fail(fmt::format(R"(this line has "{}" in place of "{}")", member.name, path(field)),
                fmt::format("--field {0}={1} reads it, and --field {0}= says that there is none",
                            name_of(field), member.name));
}

void Fields::refuse_empty_key(const Value& object, const Line& line) const {
  const std::string& key = path(Field::key);
  const Value* const cell = key.empty() || line.form != Line::Form::record ? nullptr : object.find(key);
  if (cell != nullptr && cell->kind == Value::Kind::null)
    line.fail("this row's cell for the key is empty",
              "fill it in each row, also where cells were merged; --field key= says that there is one run");
}

bool Fields::leaves_party_open(const Value& object, Field end, const Line& line) const {
  if (path(end).empty()) return true;
  refuse_misplaced(object, end, line);
  if (is_promised(end)) return false;
  const bool has_no_such_column = line.form == Line::Form::record && object.find(path(end)) == nullptr;
  return has_no_such_column || (find(object, Field::from) == nullptr && find(object, Field::to) == nullptr);
}

std::optional<Moment> Fields::moment(std::string_view text) const {
  if (options_.time_format.empty())
    if (const std::optional<Scaled> number = scale_cell(text, options_.unit()))
      return number->value != INT64_MAX ? std::optional(Moment{number->value}) : std::nullopt;
  const std::optional<Nanoseconds> date = read_date(text, options_.time_format);
  return date ? std::optional(Moment{*date, true}) : std::nullopt;
}

std::string Fields::time_advice(std::string_view text) {
  if (text.find_first_not_of("0123456789.e+") == text.npos)
    return "if it does not count seconds, give --time-unit";
  return "write 2030-01-31 12:00:00, or say which part is which, as in --time-format '%d/%m/%Y %H:%M'";
}

}  // namespace trawl::logs
