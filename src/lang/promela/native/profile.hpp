#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <vector>

#include "lang/promela/run/interpreter.hpp"

namespace trawl::promela {

/// Where the interpreters of all threads have spent their time. Any thread may call it.
class InterpreterProfile {
 public:
  using Clock = std::chrono::steady_clock;

  /// The time is shared among the points.
  void add(std::span<const Id> points, double seconds);
  void restart();

  struct Summary {
    double seconds = 0;
    double elapsed_seconds = 0;
    /// Those that had nearly all of the time, the hottest first.
    std::vector<Id> hot_points;
  };
  [[nodiscard]] Summary summary() const;

 private:
  mutable std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  std::map<Id, double> seconds_;
};

/// An interpreter that times a sample of its work.
class ProfiledInterpreter final : public Executor {
 public:
  ProfiledInterpreter(Interpreter& interpreter, InterpreterProfile& profile)
      : interpreter_(interpreter), profile_(profile) {}

  bool expand(StateView state, const Selection& selection, Successors& out) override;
  bool evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) override {
    return interpreter_.evaluate(state, timeout, values);
  }

  [[nodiscard]] Interpreter& interpreter() const noexcept { return interpreter_; }

 private:
  Interpreter& interpreter_;
  InterpreterProfile& profile_;
  /// One call in so many is timed. It is odd, so that it does not keep step with the processes.
  unsigned stride_ = 1;
  unsigned calls_ = 0;
  std::vector<Id> points_;
};

}  // namespace trawl::promela
