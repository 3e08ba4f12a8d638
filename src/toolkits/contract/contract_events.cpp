#include "toolkits/contract/contract_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/xml/document.hpp"
#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

/// Null counts as absent.
std::optional<std::string_view> text_in(const logs::Value& object, std::string_view name,
                                        const logs::Line& line) {
  const logs::Value* const value = object.find(name);
  if (value == nullptr || value->kind == logs::Value::Kind::null) return {};
  if (value->kind != logs::Value::Kind::string &&
      (name != "instance" || value->kind != logs::Value::Kind::number))
    line.fail(fmt::format("\"{}\" is {}, and must be a string", name, describe(value->kind)));
  return value->text;
}

/// `field(name)` gives the text of `type`, `originator`, `responder` or `status`.
template <class Field>
void resolve(const Contract& contract, const Field& field, const logs::Line& line, Logged& logged) {
  const auto required = [&](std::string_view name) {
    const std::optional<std::string_view> text = field(name);
    if (!text) line.fail(fmt::format("this event has no \"{}\"", name));
    return *text;
  };
  Happening& event = logged.event;
  logged.type = required("type");
  event.name = contract.name_named(logged.type);
  if (event.name == undeclared && logged.type == "tick") logged.kind = Logged::Kind::tick;
  if (event.name == undeclared && logged.type == "reset") logged.kind = Logged::Kind::reset;
  if (logged.kind != Logged::Kind::event || event.name == init_name) return;

  const std::string_view status = required("status");
  const std::optional<Status> outcome = outcome_named(status);
  if (!outcome)
    line.fail(fmt::format("\"{:.40}\" is no status", status), "it is Success, BizFail, TecFail or InitFail");
  event.outcome = *outcome;
  event.originator = contract.role_named(logged.originator = required("originator"));
  if (event.outcome != Status::timeout || field("responder"))
    event.responder = contract.role_named(logged.responder = required("responder"));
}

bool is_timeless_field(std::string_view name) {
  return name == "type" || name == "originator" || name == "responder" || name == "status" ||
         name == "instance";
}

/// The authors' files have further children, such as a number for each event, so only a time is refused.
bool holds_a_time(std::string_view name, std::string_view text) {
  return same_word(name, "ts") || same_word(name, "time") || same_word(name, "timestamp") ||
         parse_timestamp(text, Offset::or_utc).has_value();
}

}  // namespace

void read_time(const logs::Value& object, const logs::Line& line, Logged& logged) {
  const logs::Value* const stamp = object.find("ts");
  if (stamp == nullptr || stamp->kind == logs::Value::Kind::null) return;
  if (const auto seconds = scale_decimal(stamp->text, one_second); seconds && seconds->value >= 0) {
    logged.time = seconds->value;
  } else if (const std::optional<Time> moment = parse_timestamp(stamp->text, Offset::or_utc)) {
    logged.time = moment;
    logged.is_absolute = true;
  } else if (logged.time = read_duration(stamp->text); !logged.time) {
    line.fail("\"ts\" is no time",
              "write ISO 8601, such as 2030-01-31T12:00:00Z, or a duration such as 7d12h");
  }
}

Logged logged_from(const Contract& contract, const logs::Value& object, const logs::Line& line) {
  Logged logged{.instance = text_in(object, "instance", line)};
  resolve(
      contract, [&](std::string_view name) { return text_in(object, name, line); }, line, logged);
  read_time(object, line, logged);
  if (logged.kind == Logged::Kind::tick && !logged.time) line.fail("this tick has no \"ts\"");
  if (logged.time && logged.event.outcome == Status::timeout)
    line.fail("a log with times cannot state a timeout", "the checker finds timeouts from the times");
  return logged;
}

EventReader::EventReader(const Contract& contract, Take take)
    : contract_(contract), needs_times_(contract.depends_on_time()), take_(std::move(take)) {}

void EventReader::read(const logs::Line& line) {
  if (line.file != file_) {
    finish_file();
    file_ = line.file;
    const bool is_word =
        read_label(contract_, line.text.substr(0, line.text.find_first_of(" \t"))) || line.text[0] == '#';
    form_ = line.text[0] == '<' ? Form::xml : is_word && line.text[0] != '{' ? Form::bare : Form::json;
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
  Logged logged = logged_from(contract_, object, line);
  if (!logged.instance) logs::refuse_respelled_member(object, "instance", line);
  if (!logged.instance && object.find("instance") == nullptr) {
    for (const logs::Value& member : object)
      if (member.name != "ts" && !is_timeless_field(member.name)) logged.may_have_instance = true;
  }
  // Without times no deadline passes, which is right only if the log really has none.
  if (needs_times_ && !logged.time && logged.kind == Logged::Kind::event)
    for (const logs::Value& member : object)
      if (!is_timeless_field(member.name))
        line.fail("this event has no time in \"ts\", and the contract depends on time",
                  "give each event a \"ts\"; a log without times has no fields but type, originator, "
                  "responder, status and instance");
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
    std::vector<std::pair<std::string_view, std::string>> fields;
    for (const xml::Element& child : element.children()) {
      const auto& [name, value] = fields.emplace_back(child.name(), xml::trimmed(child.text()));
      if (needs_times_ && !is_timeless_field(name) && holds_a_time(name, value))
        child.fail(fmt::format("the XML form has no times, so <{}> would not count; use JSON Lines", name));
    }
    const auto field = [&](std::string_view name) -> std::optional<std::string_view> {
      for (const auto& [key, value] : fields)
        if (key == name) return value;
      return {};
    };
    const logs::Line line{.file = file_, .number = element.place().line};
    Logged logged{.instance = field("instance")};
    resolve(contract_, field, line, logged);
    if (logged.kind == Logged::Kind::tick) line.fail("the XML form has no times, and so no ticks");
    take_(logged, line);
  }
}

std::vector<std::string> log_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const auto first = static_cast<std::ptrdiff_t>(files.size());
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(path, no_folder))
      if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
        files.push_back(entry.path());
    if (no_folder) files.push_back(path);
    if (std::ssize(files) == first) throw InputError(Diagnostic{{path}, "this folder holds no files"});
    std::sort(files.begin() + first, files.end(), [](const std::string& a, const std::string& b) {
      return strverscmp(a.c_str(), b.c_str()) < 0;
    });
  }
  return files;
}

}  // namespace trawl::contract
