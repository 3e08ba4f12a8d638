#include "jobs/monitor/model_events.hpp"

#include <fmt/core.h>

#include "jobs/log/names.hpp"
#include "jobs/suite/observation.hpp"

namespace trawl {

using logs::Field;

namespace {

/// Such as "order_id". Events of several runs could together look like one run of a model that has a cycle.
bool may_name_a_run(std::string_view member) {
  if (logs::has_same_letters(member, "event id") || logs::has_same_letters(member, "row id")) return false;
  for (const std::string_view ending : {"_id", " id", ".id", "-id", "Id", "ID", "session"})
    if (member.size() > 2 && member.ends_with(ending)) return true;
  return false;
}

}  // namespace

ModelEventReader::ModelEventReader(const logs::Fields& fields, const std::vector<std::string>& observed)
    : fields_(fields) {
  std::vector<std::string> prints, others;
  for (const std::string& source : observed) {
    if (source == "print") prints.emplace_back();
    if (source.starts_with("print=")) prints.push_back(source.substr(source.find('=') + 1));
    if (source.starts_with("chan=")) others.emplace_back(R"(^[\w.\[\]]+[!?]\S*$)");
    if (source.starts_with("change=")) others.emplace_back(R"(^[\w.\[\]]+=\S*$)");
  }
  prints_ = suite::Patterns(prints, "--observe print");
  others_ = suite::Patterns(others, "--observe");
}

bool ModelEventReader::is_observed(std::string_view name) const {
  return !fields_.hides(name) && (prints_.empty() || prints_.match(name) || others_.match(name));
}

void ModelEventReader::read_object(const logs::Value& object, const logs::Line& line, logs::Format format,
                                   ModelEvent& event) {
  const auto scalar = [&](Field field) {
    const logs::Value* const value = fields_.find(object, field);
    if (value != nullptr && value->kind >= logs::Value::Kind::array)
      line.fail(fmt::format("\"{}\" is {}", fields_.path(field), describe(value->kind)));
    return value;
  };
  if (const logs::Value* const key = scalar(Field::key)) event.key = key->text;
  if (line.form == logs::Line::Form::end_of_case) return void(event.kind = ModelEvent::Kind::end_of_case);
  const logs::Value* const name = scalar(Field::event);
  if (name == nullptr) {
    for (const logs::Value& member : object)
      if (line.form == logs::Line::Form::written && !fields_.is_read(member.name))
        line.fail(fmt::format("this line has no \"{}\"", fields_.path(Field::event)),
                  "--field event=PATH names another place for it, and --format text takes lines as they are");
    return void(event.kind = ModelEvent::Kind::skipped);
  }
  if (!event.key) fields_.refuse_misplaced(object, Field::key, line);
  for (const logs::Value& member : object)
    if (!event.key && !fields_.options().paths[number_of(Field::key)] && !fields_.is_read(member.name) &&
        may_name_a_run(member.name))
      line.fail(
          fmt::format(R"(this line has no key, but "{}" may be one)", member.name),
          fmt::format("--field key={} tells runs apart by it, and --field key= says that there is one run",
                      member.name));
  // These were sorted by their times, so one that has none may stand in the wrong place.
  const std::string& time_path = fields_.path(Field::time);
  if (const logs::Value* const time = time_path.empty() ? nullptr : object.find(time_path);
      time != nullptr && line.form == logs::Line::Form::record &&
      (format != logs::Format::xes || fields_.options().paths[number_of(Field::key)]) &&
      !fields_.moment(time->text))
    line.fail(fmt::format("the time \"{:.40}\" is neither a number nor a date that is clear", time->text),
              logs::Fields::time_advice(time->text) + "; --field time= keeps the order of the file");

  event.name = logs::without_blanks(name->text);
  if (const logs::Value* const arguments = fields_.find(object, Field::args))
    for (const logs::Value* value = arguments; value != arguments->end().at; ++value)
      if (!value->text.empty()) (event.with_arguments += ' ') += value->text;
}

ModelEvent ModelEventReader::read(const logs::Line& line, logs::Format format) {
  if (std::exchange(file_, line.file) != line.file) {
    // A model may print JSON too, so a file of no known format must show that it has events.
    const logs::Value* const object =
        format == logs::Format::automatic ? parser_.try_parse(line.text) : nullptr;
    is_json_ = format > logs::Format::text ||
               (object != nullptr && (fields_.find(*object, Field::event) != nullptr ||
                                      fields_.find(*object, Field::time) != nullptr));
  }
  ModelEvent event;
  const logs::Value* const object = is_json_ ? &parser_.parse(line) : nullptr;
  if (object != nullptr)
    read_object(*object, line, format, event);
  else
    event.name = suite::as_utf8(line.text);
  if (event.kind != ModelEvent::Kind::event) return event;
  const bool is_hidden = fields_.hides(event.name);
  event.name = std::string(fields_.renamed(event.name));
  if (!event.with_arguments.empty()) event.with_arguments.insert(0, event.name);
  if (is_hidden ||
      !(is_observed(event.name) || (!event.with_arguments.empty() && is_observed(event.with_arguments))))
    event.kind = ModelEvent::Kind::skipped;
  else if (object != nullptr && !event.key)
    fields_.refuse_empty_key(*object, line);
  return event;
}

}  // namespace trawl
