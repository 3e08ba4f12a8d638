#include "toolkits/msc/shard.hpp"

#include <fmt/core.h>

#include "lang/msc/scenario.hpp"

namespace trawl::msc {

Shard::Shard(const std::vector<Chart>& charts, const ChartMonitorOptions& options, Time unit,
             std::size_t index, std::size_t count)
    : totals(charts.size()),
      doubts(charts.begin(), charts.end()),
      charts_(charts),
      options_(options),
      unit_(unit),
      index_(index),
      count_(count),
      interpreters_(charts.begin(), charts.end()) {}

bool Shard::take(const Parcel& parcel) {
  mine_.clear();
  for (const Arrival& arrival : parcel.arrivals)
    if (is_mine(arrival)) mine_.push_back(&arrival);
  file_ = parcel.file;
  std::size_t done = 0;
  for (const Arrival& arrival : parcel.arrivals) {
    line_ = arrival.line;
    is_dated_ = arrival.is_dated;
    if (table_.next_deadline() < arrival.time) advance(arrival.time);
    if (done == mine_.size() || mine_[done] != &arrival) continue;
    for (int stage = 0; stage < 3; ++stage)
      if (const std::size_t ahead = done + 4 * static_cast<std::size_t>(3 - stage); ahead < mine_.size())
        table_.prefetch(mine_[ahead]->hash, stage);
    ++done;
    if (!deliver(parcel, arrival)) return false;
  }
  return true;
}

void Shard::advance(Time time) {
  while (table_.next_deadline() < time) {
    Live& live = table_.next_due();
    Interpreter& interpreter = interpreters_[live.chart];
    interpreter.expire_one(live.instance, time);
    review(live) ? table_.schedule(live, interpreter.next_deadline(live.instance)) : table_.erase(live);
  }
}

bool Shard::deliver(const Parcel& parcel, const Arrival& arrival) {
  Interpreter& interpreter = interpreters_[arrival.chart];
  ChartMessage message = parcel.message_of(arrival);
  Live* const known = table_.find(arrival.hash, arrival.chart, parcel.key_of(arrival));
  Live& live = known != nullptr ? *known : table_.spare();
  if (known == nullptr) {
    live.history.clear();
    live.remembered = 0;
    live.has_forgotten = false;
    live.chart = arrival.chart;
    live.hash = arrival.hash;
    live.key = parcel.key_of(arrival);
    interpreter.start(live.instance, arrival.time);
  }
  const Time deadline = known != nullptr ? interpreter.next_deadline(live.instance) : never;
  live.instance.clock = arrival.time;
  live.file = parcel.file;
  live.line = arrival.line;
  const bool fired = interpreter.deliver(live.instance, message);
  // The history names the parties that the rule took the event to have, so that it can be played again.
  for (std::size_t end = 0; Index* const party : {&message.from, &message.to}) {
    if (*party == any_party)
      *party = fired ? charts_[arrival.chart].rules[interpreter.delivered_by].ends[end].task : none;
    ++end;
  }
  if (options_.history != 0) remember(live, message);
  doubts[arrival.chart].note_parties(arrival);
  if (!fired) {
    ++totals[arrival.chart].ignored;
    doubts[arrival.chart].weigh_ignored(parcel, arrival, live.instance, known == nullptr);
  }
  if (known == nullptr && !fired && !charts_[arrival.chart].events[arrival.event].strict) {
    interpreter.failures.clear();
  } else if (review(live)) {
    if (known == nullptr && table_.size() == options_.max_instances) return false;
    if (known == nullptr) table_.insert(live);
    if (const Time next = interpreter.next_deadline(live.instance); next != deadline)
      table_.schedule(live, next);
  } else if (known != nullptr) {
    table_.erase(live);
  }
  return true;
}

void Shard::remember(Live& live, const ChartMessage& message) {
  if (live.remembered == 2 * options_.history) {
    live.history.erase(live.history.begin(),
                       live.history.begin() + static_cast<std::ptrdiff_t>(live.second_half));
    live.remembered = options_.history;
    live.has_forgotten = true;
  }
  if (live.remembered++ == options_.history) live.second_half = live.history.size();
  StateWriter out(live.history);
  out.signed_number(live.instance.clock);
  for (const Index index : {message.event, message.from, message.to}) out.number(Index{index + 1});
  const std::vector<Type>& types = charts_[live.chart].events[message.event].words;
  for (std::size_t i = 0; i < types.size(); ++i)
    types[i] == string_type ? out.text(text_of(message.arguments[i]))
                            : out.signed_number(message.arguments[i]);
}

bool Shard::review(Live& live) {
  Interpreter& interpreter = interpreters_[live.chart];
  if (interpreter.is_pending(live.instance)) return true;
  ++(live.instance.success ? totals[live.chart].passed : totals[live.chart].failed);
  for (const ChartFailure& failure : interpreter.failures) report(live, failure);
  interpreter.failures.clear();
  return false;
}

void Shard::report(const Live& live, const ChartFailure& failure) {
  const Chart& chart = charts_[live.chart];
  const Interpreter& interpreter = interpreters_[live.chart];
  const auto shown = [this](Time time) {
    return is_dated_ ? '"' + show_timestamp(time) + '"' : show_decimal(time, unit_);
  };
  const std::string last_event = fmt::format("{}:{}", *live.file, live.line);
  std::string json = fmt::format(
      R"({{"assertion":"{}","key":{},"time":{},"file":{},"line":{},"last_event":{},"message":{},"states":{},"variables":{{)",
      chart.name, Json(live.key).compact(), shown(failure.time), Json(*file_).compact(), line_,
      Json(last_event).compact(), Json(chart.messages[failure.message]).compact(),
      Json(interpreter.active_states(live.instance)).compact());
  for (const ChartVariable& variable : chart.variables) {
    const std::vector<Word> value = interpreter.value_of(live.instance, variable);
    std::span<const Word> words = value;
    append_members(json += variable.offset == 0 ? "" : ",", chart, {static_cast<const Slot*>(&variable), 1},
                   words);
  }
  json += R"(},"history":[)";

  ScenarioText scenario;
  std::optional<Time> start;
  StateReader in(live.history);
  for (std::uint32_t left = live.remembered; left > 0; --left) {
    const Time time = in.signed_number();
    ChartMessage message{in.number<Index>() - 1, in.number<Index>() - 1, in.number<Index>() - 1};
    const EventType& event = chart.events[message.event];
    std::deque<std::string> texts;
    std::vector<Word> words;
    for (const Type type : event.words)
      words.push_back(type == string_type ? word_for(texts.emplace_back(in.text())) : in.signed_number());
    message.arguments = words;
    scenario.wait_until(time - (start = start.value_or(time)).value());
    scenario.add(message_text(chart, message));
    if (left > options_.history) continue;
    const auto party = [&chart](Index task) { return task == none ? "*" : chart.tasks[task].name; };
    json += fmt::format(R"({}{{"time":{},"event":"{}","from":"{}","to":"{}","args":{{)",
                        json.back() == '[' ? "" : ",", shown(time), event.name, party(message.from),
                        party(message.to));
    append_members(json, chart, event.parameters, message.arguments);
    json += "}}";
  }
  const bool is_whole = start && !live.has_forgotten && !options_.scenario_file.empty();
  if (is_whole) scenario.wait_until(failure.time - *start + 1);
  failures.push_back({failure.time, live.chart, live.key, chart.messages[failure.message], last_event,
                      json + "]}\n", is_whole ? scenario.finish("@") : ""});
}

void Shard::finish(bool expire) {
  for (Live* const live : table_.all()) {
    if (expire) interpreters_[live->chart].expire_running(live->instance, true);
    if (review(*live)) ++totals[live->chart].pending;
    table_.erase(*live);
  }
}

}  // namespace trawl::msc
