// OTLP/JSON, which OpenTelemetry's exporters write as one document or as one on each line. A document may be
// of any size, so a scanner follows its brackets, and only single spans, log records and resources are
// parsed.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "jobs/log/decoder.hpp"
#include "jobs/log/names.hpp"

namespace trawl::logs {
namespace {

/// Protobuf's JSON allows `trace_id` beside `traceId`.
const Value* member_of(const Value& object, std::string_view name) {
  if (object.kind != Value::Kind::object) return nullptr;
  for (const Value& member : object)
    if (member.kind != Value::Kind::null && has_same_letters(member.name, name)) return &member;
  return nullptr;
}

std::string_view text_at(const Value& object, std::string_view name) {
  const Value* const member = member_of(object, name);
  return member != nullptr ? member->text : "";
}

void add_attributes(const Value* list, const std::string& prefix, Record& record);

/// An AnyValue, such as {"intValue": "5"}. Those within it get dotted names.
void add_any_value(const Value* any, const std::string& name, Record& record) {
  if (any == nullptr || any->kind != Value::Kind::object) return;
  for (const Value& typed : *any) {
    const Value* const values = member_of(typed, "values");
    if (typed.kind < Value::Kind::array) {
      record.entries.push_back({name, std::string(typed.text)});
    } else if (has_same_letters(typed.name, "kvlistValue")) {
      add_attributes(values, name + '.', record);
    } else if (values != nullptr) {
      for (std::size_t i = 0; const Value& element : *values)
        add_any_value(&element, fmt::format("{}.{}", name, i++), record);
    }
  }
}

void add_attributes(const Value* list, const std::string& prefix, Record& record) {
  constexpr std::size_t longest_name = 1000;
  if (list == nullptr) return;
  for (const Value& pair : *list)
    add_any_value(member_of(pair, "value"),
                  (prefix + std::string(text_at(pair, "key"))).substr(0, longest_name), record);
}

/// Zero stands for "not known".
Nanoseconds time_at(const Value& object, std::string_view name) {
  const std::optional<Scaled> time = scale_decimal(text_at(object, name), 1);
  return time ? std::max<Nanoseconds>(time->value, 0) : 0;
}

void add_time(const Value& object, const char* name, Record& record, std::optional<Field> standard = {}) {
  if (const Nanoseconds time = time_at(object, name); time != 0)
    record.entries.push_back({name, show_timestamp(time), standard});
}

void add_text(const Value& object, const char* name, Record& record, std::optional<Field> standard = {}) {
  if (const std::string_view text = text_at(object, name); !text.empty())
    record.entries.push_back({name, std::string(text), standard});
}

/// Its hexadecimal digits may be in either case, and exporters of one trace need not agree. Zeros alone stand
/// for no trace.
void add_trace_id(const Value& object, Record& record) {
  constexpr std::size_t digits = 32;
  std::string id(text_at(object, "traceId"));
  if (std::ranges::all_of(id, [](unsigned char c) { return std::isxdigit(c) != 0; }) && id.size() == digits)
    for (char& digit : id) digit = static_cast<char>(std::tolower(digit));
  if (!id.empty() && id != std::string(digits, '0'))
    record.entries.push_back({"traceId", std::move(id), Field::key});
}

void add_span(const Value& span, std::uint64_t line, std::vector<Record>& out) {
  Record shared{.line = line};
  add_trace_id(span, shared);
  add_text(span, "spanId", shared);
  add_text(span, "parentSpanId", shared);
  add_attributes(member_of(span, "attributes"), "", shared);

  Record& own = out.emplace_back(shared);
  const auto inherited = std::make_shared<const Record::Entries>(std::move(shared.entries));
  add_text(span, "name", own, Field::event);
  add_time(span, "startTimeUnixNano", own, Field::time);
  add_time(span, "endTimeUnixNano", own);
  if (const Nanoseconds end = time_at(span, "endTimeUnixNano"); end != 0)
    own.entries.push_back({"duration", show_decimal(end - time_at(span, "startTimeUnixNano"))});
  if (const Value* const status = member_of(span, "status"))
    if (const std::string_view code = text_at(*status, "code"); code == "2" || code == "STATUS_CODE_ERROR")
      own.entries.push_back({"status", "TecFail", Field::status});

  if (const Value* const events = member_of(span, "events"))
    for (const Value& event : *events) {
      Record& inner = out.emplace_back(Record{.line = line, .inherited = {inherited}});
      add_text(event, "name", inner, Field::event);
      add_time(event, "timeUnixNano", inner, Field::time);
      add_attributes(member_of(event, "attributes"), "", inner);
    }
}

/// Of several entries for one field, the first counts.
void add_log_record(const Value& item, std::uint64_t line, std::vector<Record>& out) {
  Record& record = out.emplace_back(Record{.line = line});
  add_text(item, "eventName", record, Field::event);
  add_time(item, "timeUnixNano", record, Field::time);
  add_time(item, "observedTimeUnixNano", record, Field::time);
  add_trace_id(item, record);
  add_text(item, "spanId", record);
  add_text(item, "severityText", record);
  add_attributes(member_of(item, "attributes"), "", record);
  add_any_value(member_of(item, "body"), "body", record);
  for (Record::Entry& entry : record.entries)
    if (entry.name == "event.name" || entry.name == "body") entry.standard = Field::event;
}

class OtlpDecoder final : public Decoder {
 public:
  explicit OtlpDecoder(const std::string& file) : file_(file) {}

  void feed(std::string_view bytes, std::vector<Record>& out) override {
    for (const char c : bytes) {
      if (item_ != Part::other) text_ += c;
      is_in_string_ ? scan_string(c) : scan(c, out);
      line_ += c == '\n' ? 1 : 0;
    }
    if (text_.size() > longest_line)
      Line{{}, &file_, item_line_}.fail(
          fmt::format("this object is longer than the limit of {} MiB", longest_line >> 20));
  }

  void finish(std::vector<Record>& /*out*/) override {
    if (!open_.empty()) fail("the file ends within an object");
  }

 private:
  /// What an object is, or what the elements of an array are. A group is a resource with its spans or
  /// records.
  enum class Part : std::uint8_t { other, group, resource, span, log_record };
  struct Bracket {
    char closer;
    Part part;
  };
  /// What the outermost brackets have held so far.
  struct Document {
    std::uint64_t line = 0;
    bool has_members = false, is_telemetry = false;
  };

  [[noreturn]] void fail(std::string_view why) const {
    Line{{}, &file_, line_}.fail(fmt::format("malformed JSON: {}", why));
  }

  void scan_string(char c) {
    constexpr std::size_t longest_key = 32;
    if (c == '\n') fail("a string does not end with this line");
    is_in_string_ = c != '"' || is_escaped_;
    is_escaped_ = c == '\\' && !is_escaped_;
    if (is_in_string_ && key_.size() < longest_key) key_ += c;
  }

  void scan(char c, std::vector<Record>& out) {
    if (c == '{' || c == '[') return open(c == '{');
    if (c == '}' || c == ']') return close(c, out);
    if (open_.empty() && static_cast<unsigned char>(c) > ' ' && byte_order_mark.find(c) == std::string::npos)
      fail("expected an object");
    if (c != '"') return;
    is_in_string_ = document_.has_members = true;
    key_.clear();
  }

  Part part_for(bool is_object) const {
    if (open_.empty() || item_ != Part::other) return Part::other;
    if (open_.back().closer == ']') return is_object ? open_.back().part : Part::other;
    const auto is = [this](std::string_view name) { return has_same_letters(key_, name); };
    if (is_object) return open_.back().part == Part::group && is("resource") ? Part::resource : Part::other;
    if (!is_in_group_)
      return is("resourceSpans") || is("resourceLogs") || is("batches") ? Part::group : Part::other;
    return is("spans") ? Part::span : is("logRecords") ? Part::log_record : Part::other;
  }

  void open(bool is_object) {
    if (open_.size() == deepest_line) fail(fmt::format("it nests deeper than the limit of {}", deepest_line));
    if (open_.empty()) document_ = {.line = line_};
    const Part part = part_for(is_object);
    if (!is_object && !document_.is_telemetry)
      document_.is_telemetry = part == Part::group || has_same_letters(key_, "resourceMetrics") ||
                               has_same_letters(key_, "resourceProfiles");
    open_.push_back({is_object ? '}' : ']', part});
    if (is_object && part == Part::group) is_in_group_ = true;
    if (!is_object || part < Part::resource) return;
    item_ = part;
    item_line_ = line_;
    text_ = "{";
  }

  void close(char closer, std::vector<Record>& out) {
    if (open_.empty() || open_.back().closer != closer) fail(fmt::format("this '{}' closes nothing", closer));
    const Part part = open_.back().part;
    open_.pop_back();
    // Passed over in silence, it could be the one event that breaks a rule.
    if (open_.empty() && document_.has_members && !document_.is_telemetry)
      out.push_back({.line = document_.line,
                     .form = Line::Form::fault,
                     .fault = "this is not OTLP: it has neither resourceSpans nor resourceLogs"});
    if (closer != '}' || part == Part::other) return;
    if (part != Part::group) take_item();
    if (part == Part::group || resource_ || waiting_.size() >= most_waiting_records) release(out);
    if (part != Part::group) return;
    is_in_group_ = false;
    resource_.reset();
  }

  void take_item() {
    const Part part = std::exchange(item_, Part::other);
    const std::size_t size = text_.size();
    text_.append(line_padding + 1, '\n');
    const Value* const object = parser_.try_parse({text_.data(), size});
    if (object == nullptr) {
      waiting_.push_back({.line = item_line_, .form = Line::Form::fault, .fault = parser_.fault()});
    } else if (part == Part::resource) {
      Record resource;
      add_attributes(member_of(*object, "attributes"), "", resource);
      resource_ = std::make_shared<const Record::Entries>(std::move(resource.entries));
    } else {
      (part == Part::span ? add_span : add_log_record)(*object, item_line_, waiting_);
    }
    text_.clear();
  }

  void release(std::vector<Record>& out) {
    for (Record& record : waiting_) {
      if (resource_) record.inherited.push_back(resource_);
      out.push_back(std::move(record));
    }
    waiting_.clear();
  }

  const std::string& file_;
  LineParser parser_;
  std::uint64_t line_ = 1;
  std::vector<Bracket> open_;
  bool is_in_string_ = false, is_escaped_ = false, is_in_group_ = false;
  std::string key_;  ///< the start of the last string
  Document document_;

  Part item_ = Part::other;  ///< what `text_` is collecting
  std::uint64_t item_line_ = 0;
  std::string text_;
  std::shared_ptr<const Record::Entries> resource_;
  std::vector<Record> waiting_;
};

}  // namespace

std::unique_ptr<Decoder> otlp_decoder(const std::string& file) { return std::make_unique<OtlpDecoder>(file); }

}  // namespace trawl::logs
