#pragma once

#include "toolkits/msc/chart_events.hpp"

namespace trawl::msc {

/// Signs that a log and one assertion do not fit, so that events which matter are ignored. An ignored event
/// is tried again on a scratch instance, as it would be if its party or its key had been recognised.
class Doubts {
 public:
  explicit Doubts(const Chart& chart);

  void note_parties(const Arrival& arrival) {
    if (arrival.from < any_party) is_seen_[arrival.from] = 1;
    if (arrival.to < any_party) is_seen_[arrival.to] = 1;
  }
  /// `instance` has fired no rule for this arrival, and `is_fresh` if it was started for it.
  void weigh_ignored(const Parcel& parcel, const Arrival& arrival, const Instance& instance, bool is_fresh);
  /// Takes in those of another thread.
  void merge(const Doubts& other);
  /// The first in the log, as the reason for "unknown"; empty if there is none.
  [[nodiscard]] std::string reason() const;

 private:
  struct Sign {
    Time time = never;
    std::uint64_t line = 0;
    std::string text;

    void keep_first(const Sign& other) {
      if (std::tie(other.time, other.line, other.text) < std::tie(time, line, text)) *this = other;
    }
  };

  void weigh_stranger(const Parcel& parcel, const Arrival& arrival, const Instance& instance, bool is_fresh);
  [[nodiscard]] bool fires(const ChartMessage& message);

  const Chart& chart_;
  Interpreter interpreter_;
  Instance trial_;
  Sign first_;
  /// By task, the first stranger in its place. That is a third party, unless the log never names the task.
  std::vector<Sign> stand_ins_;
  std::vector<std::uint8_t> is_seen_;
};

}  // namespace trawl::msc
