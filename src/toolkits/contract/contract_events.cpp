#include "toolkits/contract/contract_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/files.hpp"
#include "base/xml/document.hpp"
#include "jobs/log/lifecycle.hpp"
#include "jobs/log/names.hpp"
#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

using logs::Field;

const logs::Fields& usual_fields() {
  static const logs::Fields fields({}, field_names);
  return fields;
}

/// The fields of a JSON object.
struct JsonEvent {
  const logs::Fields& fields;
  const logs::Value& object;
  const logs::Line& line;

  /// Null counts as absent.
  std::optional<std::string_view> text(Field field) const {
    const logs::Value* const value = fields.find(object, field);
    if (value == nullptr) return {};
    if (value->kind != logs::Value::Kind::string &&
        (field != Field::key || value->kind != logs::Value::Kind::number))
      line.fail(fmt::format("\"{}\" is {}, and must be a string", fields.path(field), describe(value->kind)));
    return value->text;
  }

  bool has_unread_member() const {
    for (const logs::Value& member : object)
      if (!fields.is_read(member.name)) return true;
    return false;
  }

  /// A party or a status may be left out, unless the line seems to have it under another name.
  bool may_lack(const Contract& contract, Field field) const {
    if (field == Field::event) return false;
    if (fields.path(field).empty()) return true;
    if (field != Field::status && !fields.leaves_party_open(object, field, line)) return false;
    if (field == Field::status && (line.form == logs::Line::Form::written
                                       ? has_unread_member() || fields.is_promised(field) || text(Field::from)
                                       : object.find(fields.path(field)) != nullptr))
      return false;
    for (const logs::Value* member = &object + 1; member != object.end().at; ++member) {
      const std::string_view value = fields.renamed(member->text);
      // An OpenTelemetry service names itself in every event, whichever party it is.
      if (fields.is_read(member->name) || member->name == "service.name") continue;
      if (field == Field::status
              ? value.size() > 2 && outcome_named(value).value_or(Status::success) != Status::success
              : contract.role_named(value) != undeclared && !names_party(value))
        line.fail(
            fmt::format(R"(this event has no "{}", but "{}" is {})", fields.path(field), member->name, value),
            fmt::format("--field {0}=PATH says where it is, and --field {0}= that there is none",
                        logs::name_of(field)));
    }
    return true;
  }

  bool names_party(std::string_view role) const {
    return fields.renamed(text(Field::from).value_or("")) == role ||
           fields.renamed(text(Field::to).value_or("")) == role;
  }
};

/// The children of an <event>.
struct XmlEvent {
  const logs::Fields& fields;
  std::vector<std::pair<std::string_view, std::string>> children;

  std::optional<std::string_view> text(Field field) const {
    for (const auto& [name, value] : children)
      if (name == fields.path(field)) return value;
    return {};
  }
  bool may_lack(const Contract& /*contract*/, Field field) const {
    return field != Field::event &&
           (fields.path(field).empty() ||
            (std::ranges::all_of(children,
                                 [this](const auto& child) { return fields.is_read(child.first); }) &&
             (field == Field::status || (!text(Field::from) && !text(Field::to)))));
  }
};

Index operation_in_log(const Contract& contract, std::string_view written, const logs::Line& line) {
  const Index name = contract.name_named(written);
  return name != undeclared ? name
                            : logs::find_phrase(contract.names, &Name::text, written, line).value_or(name);
}

Index role_in_log(const Contract& contract, std::string_view written, const logs::Line& line) {
  const Index role = contract.role_named(written);
  return role != undeclared
             ? role
             : logs::find_phrase(contract.roles, std::identity(), written, line).value_or(role);
}

template <class Source>
void resolve(const Contract& contract, const Source& source, const logs::Line& line, Logged& logged) {
  const auto read = [&](Field field) -> std::optional<std::string_view> {
    if (const std::optional<std::string_view> text = source.text(field)) return source.fields.renamed(*text);
    if (!source.may_lack(contract, field))
      line.fail(fmt::format("this event has no \"{}\"", source.fields.path(field)),
                fmt::format("--field {}=PATH names another place for it", logs::name_of(field)));
    return {};
  };
  Happening& event = logged.event;
  logged.type = *read(Field::event);
  event.name = operation_in_log(contract, logged.type, line);
  if (event.name == undeclared && logged.type == "tick") logged.kind = Logged::Kind::tick;
  if (event.name == undeclared && logged.type == "reset") logged.kind = Logged::Kind::reset;
  if (source.fields.hides(*source.text(Field::event))) logged.kind = Logged::Kind::skipped;
  if (logged.kind != Logged::Kind::event || event.name == init_name) return;

  const std::string_view status = read(Field::status).value_or("Success");
  const std::optional<Status> outcome = outcome_named(status);
  if (!outcome)
    line.fail(fmt::format("\"{:.40}\" is no status", status),
              "it is Success, BizFail, TecFail or InitFail; --rename gives the log's words these meanings");
  event.outcome = *outcome;
  if (const auto name = read(Field::from))
    event.originator = role_in_log(contract, logged.originator = *name, line);
  if (const auto name =
          event.outcome == Status::timeout && !source.text(Field::to) ? std::nullopt : read(Field::to))
    event.responder = role_in_log(contract, logged.responder = *name, line);
}

void read_stamp(const JsonEvent& source, Logged& logged) {
  const logs::Value* const stamp = source.fields.find(source.object, Field::time);
  if (stamp == nullptr) return;
  if (const auto moment = source.fields.moment(stamp->text);
      moment && (moment->is_date || moment->time >= 0)) {
    logged.time = moment->time;
    logged.is_absolute = moment->is_date;
  } else if (logged.time = read_duration(stamp->text); !logged.time) {
    source.line.fail(fmt::format("\"{}\" is no time", source.fields.path(Field::time)),
                     logs::Fields::time_advice(stamp->text) + "; a duration such as 7d12h will also do");
  }
}

/// The converter has refused a record that should have a name.
bool is_no_operation(const Contract& contract, const JsonEvent& source) {
  if (source.line.form != logs::Line::Form::record) return false;
  const std::optional<std::string_view> type = source.text(Field::event);
  return !type || (logs::is_unfinished_activity(source.object) &&
                   operation_in_log(contract, source.fields.renamed(*type), source.line) == undeclared);
}

Logged logged_from(const Contract& contract, const JsonEvent& source) {
  const logs::Line& line = source.line;
  Logged logged{.instance = source.text(Field::key)};
  if (is_no_operation(contract, source))
    logged.kind = Logged::Kind::skipped;
  else
    resolve(contract, source, line, logged);
  read_stamp(source, logged);
  if (logged.kind == Logged::Kind::tick && !logged.time)
    line.fail(fmt::format("this tick has no \"{}\"", source.fields.path(Field::time)));
  if (logged.time && logged.event.outcome == Status::timeout)
    line.fail("a log with times cannot state a timeout", "the checker finds timeouts from the times");
  return logged;
}

bool is_timeless_field(const logs::Fields& fields, std::string_view name) {
  return fields.is_read(name) && name != fields.path(Field::time);
}

/// The authors' files have further children, such as a number for each event, so only a time is refused.
bool holds_a_time(std::string_view name, std::string_view text) {
  return same_word(name, "ts") || same_word(name, "time") || same_word(name, "timestamp") ||
         parse_timestamp(text, Offset::or_utc).has_value();
}

}  // namespace

void read_time(const logs::Value& object, const logs::Line& line, Logged& logged) {
  read_stamp({usual_fields(), object, line}, logged);
}

Logged logged_from(const Contract& contract, const logs::Value& object, const logs::Line& line) {
  return logged_from(contract, JsonEvent{usual_fields(), object, line});
}

EventReader::EventReader(const Contract& contract, const logs::Fields& fields, Take take)
    : contract_(contract),
      fields_(fields),
      needs_times_(contract.depends_on_time() && !fields.path(Field::time).empty()),
      take_(std::move(take)) {}

void EventReader::read(const logs::Line& line) {
  if (line.file != file_) {
    finish_file();
    file_ = line.file;
    const bool is_word =
        read_label(contract_, line.text.substr(0, line.text.find_first_of(" \t"))) || line.text[0] == '#';
    form_ = line.text[0] == '<' ? Form::xml : is_word && line.text[0] != '{' ? Form::bare : Form::json;
    if (line.form != logs::Line::Form::written || fields_.options().format == logs::Format::jsonl)
      form_ = Form::json;
  }
  if (form_ == Form::json) return read_json(line);
  if (form_ == Form::bare) return read_bare(line);
  if (document_.size() > largest_source_file)
    line.fail("an XML log is 64 MiB at most", "use JSON Lines, or several files");
  // The declaration must come first, so blank lines before it are left out.
  if (!document_.empty()) document_.append(line.number - document_lines_, '\n');
  document_ += line.text;
  document_lines_ = line.number;
}

void EventReader::finish_file() {
  const Form form = std::exchange(form_, Form::json);
  if (form == Form::xml) read_xml(std::exchange(document_, {}));
  if (form == Form::bare) take_({.kind = Logged::Kind::reset}, {.file = file_});
}

void EventReader::read_json(const logs::Line& line) {
  const logs::Value& object = parser_.parse(line);
  const JsonEvent source{fields_, object, line};
  Logged logged = logged_from(contract_, source);
  if (const std::string& path = fields_.path(Field::key); !logged.instance && !path.empty()) {
    logs::refuse_respelled_member(object, path, line);
    if (logged.kind == Logged::Kind::event) fields_.refuse_empty_key(object, line);
    const bool is_stated = object.find_path(path) != nullptr;
    logged.may_have_instance = !is_stated && (source.has_unread_member() || fields_.is_promised(Field::key));
  }
  // Without times no deadline passes, which is right only if the log really has none.
  if (needs_times_ && !logged.time && logged.kind == Logged::Kind::event)
    for (const logs::Value& member : object)
      if (!is_timeless_field(fields_, member.name) || fields_.is_promised(Field::time))
        line.fail(fmt::format("this event has no time in \"{}\", and the contract depends on time",
                              fields_.path(Field::time)),
                  "--field time=PATH says where it is, and --field time= that the log has no times");
  take_(logged, line);
}

void EventReader::read_bare(const logs::Line& line) {
  for (std::string_view rest = line.text.substr(0, line.text.find('#'));
       !(rest = xml::trimmed(rest)).empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
    rest.remove_prefix(word.size());
    const std::optional<Happening> event = read_label(contract_, word);
    if (!event && word != "reset")
      line.fail(fmt::format("'{:.40}' is no event", word),
                "write an operation with _S, _BF, _TF, _IF or _TO");
    take_({.kind = event ? Logged::Kind::event : Logged::Kind::reset,
           .event = event.value_or(Happening()),
           .type = word.substr(0, word.substr(0, word.find('(')).rfind('_'))},
          line);
  }
}

void EventReader::read_xml(const std::string& text) {
  const xml::Document document(*file_, text);
  for (const xml::Element& element :
       document.root().name() == "event" ? std::vector{document.root()} : document.root().children()) {
    if (element.name() != "event") element.fail(fmt::format("expected <event>, found <{}>", element.name()));
    XmlEvent source{fields_};
    for (const xml::Element& child : element.children()) {
      const auto& [name, value] = source.children.emplace_back(child.name(), xml::trimmed(child.text()));
      if (needs_times_ && !is_timeless_field(fields_, name) && holds_a_time(name, value))
        child.fail(fmt::format("the XML form has no times, so <{}> would not count; use JSON Lines", name));
    }
    const logs::Line line{.file = file_, .number = element.place().line};
    Logged logged{.instance = source.text(Field::key)};
    resolve(contract_, source, line, logged);
    if (logged.kind == Logged::Kind::tick) line.fail("the XML form has no times, and so no ticks");
    take_(logged, line);
  }
}

bool is_single_event(const std::string& path) {
  std::array<char, 4096> start{};
  std::ifstream file(path, std::ios::binary);
  const std::string_view text(start.data(),
                              static_cast<std::size_t>(file.read(start.data(), start.size()).gcount()));
  // The root is the first tag that is no declaration and no comment.
  for (std::size_t at = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"); at < text.size() && text[at] == '<';
       at = text.find('<', at + 1)) {
    const std::string_view tag = text.substr(at + 1, text.find_first_of(" \t\r\n>", at) - at - 1);
    if (!tag.starts_with('?') && !tag.starts_with('!')) return tag == "event" || tag.ends_with(":event");
  }
  return false;
}

}  // namespace trawl::contract
