#pragma once

#include "toolkits/msc/chart_doubts.hpp"
#include "toolkits/msc/chart_monitor.hpp"
#include "toolkits/msc/live_table.hpp"

namespace trawl::msc {

struct FailureReport {
  Time time;
  Index chart;
  std::string key;
  std::string message;
  std::string last_event;  ///< FILE:LINE
  std::string json;
  /// With ChartMonitorOptions::scenario_file, if the history is whole: its text, under the name "@".
  std::string scenario;
};

struct Totals {
  std::uint64_t ignored = 0, passed = 0, failed = 0, pending = 0;
};

/// The instances whose keys fall to one thread. It sees every arrival, since each moves the clock.
class alignas(64) Shard {
 public:
  Shard(const std::vector<Chart>& charts, const ChartMonitorOptions& options, Time unit, std::size_t index,
        std::size_t count);

  /// False if it stopped at ChartMonitorOptions::max_instances.
  bool take(const Parcel& parcel);
  /// Expires the timers that are due before `time`.
  void advance(Time time);
  /// At the end of a run, whose instances it forgets.
  void finish(bool expire);
  [[nodiscard]] Time next_deadline() const { return table_.next_deadline(); }

  std::vector<FailureReport> failures;  ///< the caller takes them
  std::vector<Totals> totals;           ///< by chart
  std::deque<Doubts> doubts;            ///< by chart

 private:
  [[nodiscard]] bool is_mine(const Arrival& arrival) const {
    return arrival.chart != none && (arrival.hash >> 32) * count_ >> 32 == index_;
  }
  bool deliver(const Parcel& parcel, const Arrival& arrival);
  void remember(Live& live, const ChartMessage& message);
  /// Reports what is decided. False if the instance is over.
  bool review(Live& live);
  void report(const Live& live, const ChartFailure& failure);

  const std::vector<Chart>& charts_;
  const ChartMonitorOptions& options_;
  Time unit_;
  std::uint64_t index_, count_;
  std::deque<Interpreter> interpreters_;
  LiveTable table_;
  std::vector<const Arrival*> mine_;
  // The line that was read last.
  const std::string* file_ = nullptr;
  std::uint64_t line_ = 0;
  bool is_dated_ = false;
};

}  // namespace trawl::msc
