#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/units.hpp"
#include "engine/bfs/search.hpp"
#include "report/console.hpp"
#include "report/result.hpp"

namespace trawl {

class SavedSearches;

enum class Backend : std::uint8_t { automatic, interpreter, native };

/// The options that commands share. Each command declares those that apply to it.
struct RunOptions {
  /// What the user chose. Session::search_options() adds the deadline and the interrupt.
  engine::SearchOptions search;
  std::optional<Seconds> time;
  Backend backend = Backend::automatic;

  bool quiet = false;
  bool warnings_are_errors = false;
  std::string json;  ///< a file name, or "-" for standard output
  std::string junit;
  std::string report;
  /// For a command that another runs, and reports on.
  bool silent = false;
};

/// A failure of trawl or its surroundings that all ranks know of, so that they can end in good order.
class SharedFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One command at work, on one of its ranks. All ranks run the same code, and rank 0 alone is heard. An
/// InputError or SharedFailure must be thrown on all ranks alike; any other exception aborts them all.
class Session {
 public:
  Session(std::string command, RunOptions options, engine::Exchange& exchange);

  [[nodiscard]] const RunOptions& options() const noexcept { return options_; }
  [[nodiscard]] engine::Exchange& exchange() const noexcept { return exchange_; }
  [[nodiscard]] bool is_root() const { return exchange_.rank() == 0; }
  [[nodiscard]] Console& console() noexcept { return console_; }
  /// What `--json` gets when the command returns.
  [[nodiscard]] Result& result() noexcept { return result_; }

  /// Prints a warning and adds it to the result, once.
  void warn(const Diagnostic& warning);
  /// Prints a verdict and adds it to the result. If the name is there already, only a first violation
  /// replaces it.
  void announce(PropertyResult property);

  /// Collective. Rank 0 does the work, and all ranks get its text, or else throw.
  std::string on_root(const std::function<std::string()>& work);

  /// Collective. The user's choices, with the deadline and the interrupt, which is caught from now on.
  [[nodiscard]] engine::SearchOptions search_options();
  /// Collective. Stop::none, unless an interrupt or the deadline has come on some rank.
  [[nodiscard]] engine::Stop stop_due();
  /// When `--time` is up.
  [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> deadline() const { return deadline_; }

  /// Where a SearchRun resumes from and saves to; null if nowhere.
  [[nodiscard]] SavedSearches* saved_searches() const noexcept { return saved_searches_; }
  /// Sets that for as long as it lives.
  class SavingScope {
   public:
    SavingScope(Session& session, SavedSearches* searches)
        : session_(session), outer_(std::exchange(session.saved_searches_, searches)) {}
    ~SavingScope() { session_.saved_searches_ = outer_; }
    SavingScope(const SavingScope&) = delete;
    SavingScope& operator=(const SavingScope&) = delete;

   private:
    Session& session_;
    SavedSearches* outer_;
  };

 private:
  void warn_about_cores();

  RunOptions options_;
  engine::Exchange& exchange_;
  Console console_;
  Result result_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  SavedSearches* saved_searches_ = nullptr;
};

}  // namespace trawl
