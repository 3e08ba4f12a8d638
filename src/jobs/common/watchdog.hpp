#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

#include "jobs/common/session.hpp"

namespace trawl {

/// Holds all of a command to `--memory`, `--time` and interrupts: reading, analysis, solvers, compilers. A
/// search stops by itself, in good order. Anything else is watched from a thread, which at the memory limit,
/// or a moment after the deadline or the interrupt, reports the verdicts so far and "unknown" for the rest,
/// and ends the process. So code outside a search needs no checks to be bound, and checks only to keep more
/// of its work. A process has one at a time, and without one the static functions do nothing.
class Watchdog {
 public:
  struct Settings {
    bool has_checkpoint = false;
    bool prints_verdicts = true;  ///< false if standard output may hold data
    bool watches_signals = true;  ///< false for a command that has its own way with them
    /// Claims the result files, for a rank that has to report in place of rank 0.
    std::function<void()> claim_files;
  };

  /// If it watches signals, they are caught from now on.
  Watchdog(Session& session, Settings settings);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// The watchdog cannot read a result that is being built, so it is told of the model and of each verdict.
  static void note(const Result& result, const PropertyResult* verdict = nullptr);
  /// True near the memory limit: work that can give up in good order should do so. Cheap, for any thread.
  [[nodiscard]] static bool memory_is_short();

  /// While one lives, the watchdog keeps still: for work that heeds all limits, and may need long to save.
  class Exemption {
   public:
    Exemption();
    ~Exemption();
    Exemption(const Exemption&) = delete;
    Exemption& operator=(const Exemption&) = delete;
  };

 private:
  /// When the command was first seen to be overdue, by the clock and in processor time.
  struct Overdue {
    std::chrono::steady_clock::time_point since;
    Seconds processor_time;
  };

  void watch(const std::stop_token& stop);
  [[nodiscard]] bool has_had_its_grace();
  /// Requires the lock, which it keeps.
  [[noreturn]] void end_process(engine::Stop why);

  Session& session_;
  Settings settings_;
  bool is_root_;
  std::uint64_t limit_;      ///< as the user gave it
  std::uint64_t threshold_;  ///< the resident size that ends the process
  Result known_;
  std::optional<Overdue> overdue_;
  std::jthread thread_;  ///< last, so that it ends first
};

}  // namespace trawl
