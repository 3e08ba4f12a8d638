#include "toolkits/msc/chart_events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/log/names.hpp"
#include "report/json.hpp"
#include "toolkits/msc/chart_arguments.hpp"

namespace trawl::msc {

using logs::Field;
using ValueKind = logs::Value::Kind;

namespace {

template <class Item>
Index logged_index(const std::vector<Item>& items, std::string_view written, const logs::Line& line) {
  const Index index = index_of(items, written);
  return index != none ? index : logs::find_phrase(items, &Item::name, written, line).value_or(none);
}

}  // namespace

void Parcel::clear() {
  arrivals.clear();
  keys_.clear();
  words_.clear();
  texts_.clear();
  error.reset();
  is_sorted = true;
  events = skipped = keyed = bad = 0;
}

logs::Moment Parcel::read_time(const logs::Value& value, const logs::Line& line) const {
  const std::optional<logs::Moment> moment = fields_.moment(value.text);
  if (!moment)
    line.fail(fmt::format("the time \"{:.40}\" is neither a number within 292 years nor a date that is clear",
                          value.text),
              logs::Fields::time_advice(value.text));
  return *moment;
}

std::optional<Time> Parcel::time_of(const logs::Line& line) {
  const logs::Value* const time = fields_.find(parser_.parse(line), Field::time);
  return time != nullptr ? std::optional(read_time(*time, line).time) : std::nullopt;
}

Index Parcel::read_party(const logs::Value& object, const logs::Line& line, std::size_t end,
                         Arrival& arrival) {
  const Chart& chart = charts_[arrival.chart];
  const Field which = end == 0 ? Field::from : Field::to;
  const logs::Value* const name = fields_.find(object, which);
  if (name != nullptr)
    if (const Index task = logged_index(chart.tasks, fields_.renamed(name->text), line); task != none)
      return task;

  bool is_named = false, is_free = false;
  for (const Index rule : chart.events[arrival.event].rules) {
    const Index task = chart.rules[rule].ends[end].task;
    (task == none ? is_free : is_named) = true;
    if (task != none && name != nullptr && logs::is_respelling(name->text, chart.tasks[task].name))
      line.fail(fmt::format(R"("{}" is no task of {}, which has "{}")", name->text, chart.name,
                            chart.tasks[task].name),
                "spell it alike in the log and in the assertion, or give --rename");
  }
  if (!is_named) return none;
  if (name == nullptr && fields_.leaves_party_open(object, which, line)) return any_party;
  // Such an event would match no rule, and the assertion would pass without having seen it.
  if (name == nullptr && !is_free)
    line.fail(fmt::format("this event has no \"{}\"", fields_.path(which)),
              "--field names another place for it");
  if (name != nullptr && name->kind >= ValueKind::array)
    line.fail(fmt::format("\"{}\" is {}", fields_.path(which), describe(name->kind)),
              "--field names another place for the party's name");
  if (name != nullptr) arrival.stranger = &texts_.emplace_back(name->text);
  return none;
}

/// A party that is left open must not be in the line under a name that is not read. One task that takes part
/// in every rule for the event, such as the service that wrote the line, contradicts none of them.
void Parcel::refuse_unread_parties(const logs::Value& object, const logs::Line& line,
                                   const Arrival& arrival) const {
  const Field open = arrival.from == any_party ? Field::from : Field::to;
  if (fields_.path(open).empty()) return;
  const Chart& chart = charts_[arrival.chart];
  const EventType& event = chart.events[arrival.event];
  Index seen = none;
  for (const logs::Value* member = &object + 1; member != object.end().at;) {
    const bool is_read = fields_.is_read(member->name) || index_of(event.parameters, member->name) != none;
    const Index task = is_read ? none : logged_index(chart.tasks, fields_.renamed(member->text), line);
    const auto lacks_it = [&](Index rule) {
      return std::ranges::count(chart.rules[rule].ends, task, &End::task) == 0;
    };
    if (task != none && task != seen && task != arrival.from && task != arrival.to &&
        (std::exchange(seen, task) != none || std::ranges::any_of(event.rules, lacks_it)))
      line.fail(fmt::format(R"(this event has no "{}", but "{}" names the task {})", fields_.path(open),
                            member->name, chart.tasks[task].name),
                fmt::format("--field {0}=PATH says where the party is, and --field {0}= that any will do",
                            logs::name_of(open)));
    member += is_read ? member->extent : 1;
  }
}

std::string_view Parcel::read_key(const logs::Value& object, const logs::Line& line, Arrival& arrival) {
  const std::string& path = fields_.path(Field::key);
  if (path.empty()) return {};
  if (const logs::Value* const key = fields_.find(object, Field::key)) {
    if (key->kind >= ValueKind::array) line.fail(fmt::format("the key is {}", describe(key->kind)));
    ++keyed;
    return key->text;
  }
  fields_.refuse_empty_key(object, line);
  logs::refuse_respelled_member(object, path, line);
  arrival.may_have_key = fields_.is_promised(Field::key);
  for (const logs::Value& member : object)
    if (!fields_.is_read(member.name)) arrival.may_have_key = true;
  return {};
}

/// A line that no assertion knows is skipped, so it must not be one of their events in another form.
void Parcel::refuse_misread_event(const logs::Value& object, const logs::Line& line) const {
  const std::string& path = fields_.path(Field::event);
  const logs::Value* const name = fields_.find(object, Field::event);
  if (name == nullptr) {
    logs::refuse_respelled_member(object, path, line);
    if (line.form == logs::Line::Form::written && fields_.find(object, Field::from) != nullptr &&
        fields_.find(object, Field::to) != nullptr)
      line.fail(fmt::format("this line has two parties, but no \"{}\"", path),
                "--field event=PATH names another place for it");
    return;
  }
  for (const Chart& chart : charts_)
    for (const EventType& event : chart.events)
      if (logs::is_respelling(name->text, event.name))
        line.fail(
            fmt::format(R"("{}" is no event of {}, which has "{}")", name->text, chart.name, event.name),
            "spell it alike in the log and in the assertion, or give --rename");
}

void Parcel::add_message(const logs::Value& object, const logs::Line& line, Arrival arrival) {
  const Chart& chart = charts_[arrival.chart];
  const EventType& event = chart.events[arrival.event];
  arrival.from = read_party(object, line, 0, arrival);
  arrival.to = read_party(object, line, 1, arrival);
  if (arrival.from == any_party || arrival.to == any_party) refuse_unread_parties(object, line, arrival);
  arrival.arguments = static_cast<std::uint32_t>(words_.size());
  ArgumentReader reader(chart, line, words_, texts_);
  const logs::Value* const holder = fields_.find(object, Field::args);
  if (holder == nullptr && (line.form == logs::Line::Form::record || fields_.path(Field::args).empty()))
    reader.read_columns(event.parameters, object, "", event.name);
  else
    reader.read(event.parameters, holder, event.name);

  const std::string_view text = read_key(object, line, arrival);
  arrival.key = static_cast<std::uint32_t>(keys_.size());
  arrival.key_size = static_cast<std::uint32_t>(text.size());
  arrival.hash = std::hash<std::string_view>()(text) + arrival.chart * 0x9E3779B97F4A7C15;
  keys_ += text;
  arrivals.push_back(arrival);
}

/// A table may have no times at all, if no assertion has a timer.
bool Parcel::needs_no_time(const logs::Value& object, const logs::Line& line) const {
  const std::string& path = fields_.path(Field::time);
  return (path.empty() || (line.form == logs::Line::Form::record && !fields_.is_promised(Field::time) &&
                           object.find(path) == nullptr)) &&
         std::ranges::all_of(charts_, [](const Chart& chart) { return chart.timers.empty(); });
}

void Parcel::add(const logs::Line& line, std::optional<Time> stamp) {
  const logs::Value& object = parser_.parse(line);
  const bool is_timeless = !stamp && needs_no_time(object, line);
  if (is_timeless) stamp = 0;
  const logs::Value* const time = stamp ? nullptr : fields_.find(object, Field::time);
  const logs::Value* const name = fields_.find(object, Field::event);
  if (name != nullptr && name->kind != ValueKind::string)
    line.fail(fmt::format("the event is {}, and must be a string", describe(name->kind)));
  const logs::Moment moment =
      time != nullptr ? read_time(*time, line) : logs::Moment{stamp.value_or(never), !is_timeless};
  Arrival arrival{.time = moment.time, .line = line.number, .is_dated = moment.is_date};
  const bool is_hidden = name != nullptr && fields_.hides(name->text);
  const std::size_t first = arrivals.size();
  file = line.file;
  try {
    for (arrival.chart = 0; name != nullptr && !is_hidden && arrival.chart < charts_.size();
         ++arrival.chart) {
      arrival.event = logged_index(charts_[arrival.chart].events, fields_.renamed(name->text), line);
      if (arrival.event != none) add_message(object, line, arrival);
    }
    if (arrivals.size() == first && !is_hidden) refuse_misread_event(object, line);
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
