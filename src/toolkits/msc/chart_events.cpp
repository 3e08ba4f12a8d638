#include "toolkits/msc/chart_events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/json.hpp"

namespace trawl::msc {

using ValueKind = logs::Value::Kind;

void Parcel::clear() {
  arrivals.clear();
  keys_.clear();
  words_.clear();
  texts_.clear();
  error.reset();
  is_sorted = true;
  events = skipped = keyed = bad = 0;
}

const logs::Value* Parcel::field(const logs::Value& object, LogFormat::Field which) const {
  const logs::Value* const value = object.find_path(format_.paths[which]);
  return value == nullptr || value->kind == ValueKind::null ? nullptr : value;
}

Time Parcel::read_time(const logs::Value& value, const logs::Line& line) const {
  if (const std::optional<Scaled> number = scale_decimal(value.text, format_.unit);
      number && number->value != never)
    return number->value;
  if (const std::optional<Time> date = parse_timestamp(value.text)) return *date;
  line.fail("this time is neither a number within 292 years nor in the form of RFC 3339",
            value.kind == ValueKind::number ? "if it does not count seconds, give --time-unit" : "");
}

std::optional<Time> Parcel::time_of(const logs::Line& line) {
  const logs::Value* const time = field(parser_.parse(line), LogFormat::time);
  return time != nullptr ? std::optional(read_time(*time, line)) : std::nullopt;
}

void Parcel::read_slots(const Chart& chart, const std::vector<Slot>& slots, const logs::Value* holder,
                        std::string_view owner, const logs::Line& line) {
  const bool is_list = holder != nullptr && holder->kind == ValueKind::array;
  logs::Value::Iterator next{is_list ? holder->begin() : logs::Value::Iterator{}};
  for (const Slot& slot : slots) {
    const logs::Value* const value = is_list             ? (next != holder->end() ? next.at : nullptr)
                                     : holder != nullptr ? holder->find(slot.name)
                                                         : nullptr;
    if (value == nullptr) line.fail(fmt::format("'{}' of {} is missing", slot.name, owner));
    if (is_list) ++next;
    const std::optional<std::int64_t> number = slot.type == int_type ? value->integer() : std::nullopt;
    if (number) {
      words_.push_back(*number);
    } else if (slot.type == bool_type && value->kind == ValueKind::boolean) {
      words_.push_back(value->text == "true" ? 1 : 0);
    } else if (slot.type == string_type && value->kind == ValueKind::string) {
      words_.push_back(word_for(texts_.emplace_back(value->text)));
    } else if (slot.type >= first_record && value->kind >= ValueKind::array) {
      const Record& record = chart.records[slot.type - first_record];
      read_slots(chart, record.fields, value, record.name, line);
    } else {
      line.fail(fmt::format(
          "'{}' of {} has the type {}, which {} does not fit", slot.name, owner, chart.type_name(slot.type),
          value->kind == ValueKind::number ? value->text.substr(0, 40) : describe(value->kind)));
    }
  }
  if (is_list && next != holder->end())
    line.fail(fmt::format("{} takes {} value(s), and has more", owner, slots.size()));
}

Index Parcel::read_party(const logs::Value& object, const logs::Line& line, std::size_t end,
                         Arrival& arrival) {
  const Chart& chart = charts_[arrival.chart];
  const LogFormat::Field which = end == 0 ? LogFormat::from : LogFormat::to;
  const logs::Value* const name = field(object, which);
  if (const Index task = name != nullptr ? index_of(chart.tasks, name->text) : none; task != none)
    return task;

  bool is_named = false, is_free = false;
  for (const Index rule : chart.events[arrival.event].rules) {
    const Index task = chart.rules[rule].ends[end].task;
    (task == none ? is_free : is_named) = true;
    if (task != none && name != nullptr && logs::is_respelling(name->text, chart.tasks[task].name))
      line.fail(fmt::format(R"("{}" is no task of {}, which has "{}")", name->text, chart.name,
                            chart.tasks[task].name),
                "spell it alike in the log and in the assertion");
  }
  if (!is_named) return none;
  // Such an event would match no rule, and the assertion would pass without having seen it.
  if (name == nullptr && !is_free)
    line.fail(fmt::format("this event has no \"{}\"", format_.paths[which]),
              "--field names another place for it");
  if (name == nullptr) logs::refuse_respelled_member(object, format_.paths[which], line);
  if (name != nullptr && name->kind >= ValueKind::array)
    line.fail(fmt::format("\"{}\" is {}", format_.paths[which], describe(name->kind)),
              "--field names another place for the party's name");
  if (name != nullptr) arrival.stranger = &texts_.emplace_back(name->text);
  return none;
}

std::string_view Parcel::read_key(const logs::Value& object, const logs::Line& line, Arrival& arrival) {
  const std::string& path = format_.paths[LogFormat::key];
  if (path.empty()) return {};
  if (const logs::Value* const key = field(object, LogFormat::key)) {
    if (key->kind >= ValueKind::array) line.fail(fmt::format("the key is {}", describe(key->kind)));
    ++keyed;
    return key->text;
  }
  logs::refuse_respelled_member(object, path, line);
  arrival.may_have_key = format_.promises_keys;
  for (const logs::Value& member : object)
    if (std::ranges::count(format_.paths, member.name) == 0) arrival.may_have_key = true;
  return {};
}

/// A line that no assertion knows is skipped, so it must not be one of their events in another form.
void Parcel::refuse_misread_event(const logs::Value& object, const logs::Line& line) const {
  const std::string& path = format_.paths[LogFormat::event];
  const logs::Value* const name = field(object, LogFormat::event);
  if (name == nullptr) {
    logs::refuse_respelled_member(object, path, line);
    if (field(object, LogFormat::from) != nullptr && field(object, LogFormat::to) != nullptr)
      line.fail(fmt::format("this line has two parties, but no \"{}\"", path),
                "--field event=PATH names another place for it");
    return;
  }
  for (const Chart& chart : charts_)
    for (const EventType& event : chart.events)
      if (logs::is_respelling(name->text, event.name))
        line.fail(
            fmt::format(R"("{}" is no event of {}, which has "{}")", name->text, chart.name, event.name),
            "spell it alike in the log and in the assertion");
}

void Parcel::add_message(const logs::Value& object, const logs::Line& line, Arrival arrival) {
  const Chart& chart = charts_[arrival.chart];
  const EventType& event = chart.events[arrival.event];
  arrival.from = read_party(object, line, 0, arrival);
  arrival.to = read_party(object, line, 1, arrival);
  arrival.arguments = static_cast<std::uint32_t>(words_.size());
  read_slots(chart, event.parameters, field(object, LogFormat::args), event.name, line);

  const std::string_view text = read_key(object, line, arrival);
  arrival.key = static_cast<std::uint32_t>(keys_.size());
  arrival.key_size = static_cast<std::uint32_t>(text.size());
  arrival.hash = std::hash<std::string_view>()(text) + arrival.chart * 0x9E3779B97F4A7C15;
  keys_ += text;
  arrivals.push_back(arrival);
}

void Parcel::add(const logs::Line& line, std::optional<Time> stamp) {
  const logs::Value& object = parser_.parse(line);
  const logs::Value* const time = stamp ? nullptr : field(object, LogFormat::time);
  const logs::Value* const name = field(object, LogFormat::event);
  if (name != nullptr && name->kind != ValueKind::string)
    line.fail(fmt::format("the event is {}, and must be a string", describe(name->kind)));
  Arrival arrival{.time = time != nullptr ? read_time(*time, line) : stamp.value_or(never),
                  .line = line.number,
                  .is_dated = time == nullptr ||
                              (time->kind == ValueKind::string && time->text.find(':') != time->text.npos)};
  const std::size_t first = arrivals.size();
  file = line.file;
  try {
    for (arrival.chart = 0; name != nullptr && arrival.chart < charts_.size(); ++arrival.chart)
      if (arrival.event = index_of(charts_[arrival.chart].events, name->text); arrival.event != none)
        add_message(object, line, arrival);
    if (arrivals.size() == first) refuse_misread_event(object, line);
    if (arrival.time == never && (name == nullptr || arrivals.size() > first))
      line.fail("this line has no time",
                "--field time=PATH names another place for it, and --clock wall needs none");
  } catch (const InputError&) {
    arrivals.resize(first);
    throw;
  }
  events += name != nullptr ? 1 : 0;
  skipped += name != nullptr && arrivals.size() == first ? 1 : 0;
  if (arrival.time == never) return;
  is_sorted = is_sorted && (first == 0 || arrivals[first - 1].time <= arrival.time);
  arrival.chart = none;
  if (arrivals.size() == first) arrivals.push_back(arrival);
}

void append_members(std::string& out, const Chart& chart, std::span<const Slot> slots,
                    std::span<const Word>& words) {
  for (const Slot& slot : slots) {
    out += fmt::format("{}\"{}\":", &slot == slots.data() ? "" : ",", slot.name);
    if (slot.type >= first_record) {
      append_members(out += '{', chart, chart.records[slot.type - first_record].fields, words);
      out += '}';
    } else if (slot.type == string_type) {
      append_json_string(out, text_of(std::exchange(words, words.subspan(1)).front()));
    } else {
      out += value_text(chart, slot.type, words);
    }
  }
}

}  // namespace trawl::msc
