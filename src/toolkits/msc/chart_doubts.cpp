#include "toolkits/msc/chart_doubts.hpp"

#include <fmt/core.h>

#include "report/json.hpp"

namespace trawl::msc {

Doubts::Doubts(const Chart& chart)
    : chart_(chart), interpreter_(chart), stand_ins_(chart.tasks.size()), is_seen_(chart.tasks.size()) {}

bool Doubts::fires(const ChartMessage& message) {
  const bool fired = interpreter_.deliver(trial_, message);
  interpreter_.failures.clear();
  return fired;
}

void Doubts::weigh_ignored(const Parcel& parcel, const Arrival& arrival, const Instance& instance,
                           bool is_fresh) {
  if (!first_.text.empty()) return;
  if (arrival.stranger != nullptr) weigh_stranger(parcel, arrival, instance, is_fresh);
  if (!arrival.may_have_key || is_fresh) return;
  interpreter_.start(trial_, arrival.time);
  if (fires(parcel.message_of(arrival)))
    first_.keep_first({arrival.time, arrival.line,
                       fmt::format("{} at {}:{} starts a second conversation, but has no key; say where that "
                                   "is with --field key=PATH, or that there is none with --field key=",
                                   chart_.events[arrival.event].name, *parcel.file, arrival.line)});
}

void Doubts::weigh_stranger(const Parcel& parcel, const Arrival& arrival, const Instance& instance,
                            bool is_fresh) {
  for (const Index rule : chart_.events[arrival.event].rules) {
    const std::vector<End>& ends = chart_.rules[rule].ends;
    ChartMessage message = parcel.message_of(arrival);
    if (message.from == none) message.from = ends[0].task;
    if (message.to == none) message.to = ends[1].task;
    const Index task = message.to != arrival.to ? message.to : message.from;
    trial_ = instance;
    if ((message.from == arrival.from && message.to == arrival.to) || !fires(message)) continue;
    const bool matters = is_fresh || !trial_.success ||
                         interpreter_.next_deadline(trial_) < interpreter_.next_deadline(instance);
    if (Sign& sign = matters ? first_ : stand_ins_[task]; sign.text.empty())
      sign = {
          arrival.time, arrival.line,
          fmt::format("{} at {}:{} is ignored, as it has {:.60} in place of {}; if that is another party, "
                      "declare it as a task",
                      chart_.events[arrival.event].name, *parcel.file, arrival.line,
                      Json(*arrival.stranger).compact(), chart_.tasks[task].name)};
  }
}

void Doubts::merge(const Doubts& other) {
  first_.keep_first(other.first_);
  for (std::size_t task = 0; task < is_seen_.size(); ++task) {
    stand_ins_[task].keep_first(other.stand_ins_[task]);
    is_seen_[task] |= other.is_seen_[task];
  }
}

std::string Doubts::reason() const {
  Sign first = first_;
  for (std::size_t task = 0; task < is_seen_.size(); ++task)
    if (is_seen_[task] == 0) first.keep_first(stand_ins_[task]);
  return first.text;
}

}  // namespace trawl::msc
