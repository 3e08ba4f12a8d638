#include "jobs/monitor/chart_events.hpp"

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
  events = skipped = bad = 0;
}

const logs::Value* Parcel::field(const logs::Value& object, LogFormat::Field which) const {
  const logs::Value* value = &object;
  for (const std::string& name : format_.paths[which])
    if (value = value->find(name); value == nullptr) return nullptr;
  return value->kind == ValueKind::null ? nullptr : value;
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

void Parcel::add_message(const logs::Value& object, const logs::Line& line, Arrival arrival) {
  const Chart& chart = charts_[arrival.chart];
  const EventType& event = chart.events[arrival.event];
  const auto party = [&](LogFormat::Field which, std::size_t end) {
    if (const logs::Value* const name = field(object, which)) return index_of(chart.tasks, name->text);
    // Such an event would match no rule, and the assertion would pass without having seen it.
    if (!event.rules.empty() && std::ranges::none_of(event.rules, [&](Index rule) {
          return chart.rules[rule].ends[end].task == none;
        }))
      line.fail(fmt::format("this event has no \"{}\"", LogFormat::field_names[which]),
                "--field names another place for it");
    return none;
  };
  arrival.from = party(LogFormat::from, 0);
  arrival.to = party(LogFormat::to, 1);
  arrival.arguments = static_cast<std::uint32_t>(words_.size());
  read_slots(chart, event.parameters, field(object, LogFormat::args), event.name, line);

  const logs::Value* const key = field(object, LogFormat::key);
  if (key != nullptr && key->kind >= ValueKind::array)
    line.fail(fmt::format("the key is {}", describe(key->kind)));
  const std::string_view text = key != nullptr ? key->text : "";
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
