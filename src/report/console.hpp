#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace trawl {

enum class Tone : std::uint8_t { good, bad, doubtful, strong, faint };

/// Standard output for results and standard error for the rest, kept clear of the progress line. Any thread
/// may call it.
class Console {
 public:
  struct Settings {
    bool silent = false;    ///< another rank does the talking
    bool results = true;    ///< false if standard output is taken, as by `--json -`
    bool quiet = false;     ///< no progress, warnings or remarks
    bool launched = false;  ///< under mpirun, whose ranks see a terminal even if the user has none
  };

  explicit Console(Settings settings);
  ~Console();

  /// Results for people.
  void print(std::string_view text);
  /// Standard output, even if it is taken from print().
  void print_data(std::string_view text);
  /// Standard error, unless quiet.
  void remark(std::string_view text);
  /// Standard error.
  void complain(std::string_view text);
  /// One line without its end: redrawn in place on a terminal, and elsewhere written now and then.
  void progress(std::string_view line);
  void clear_progress();

  /// Colours text for print(), where that is wanted.
  [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
  /// Whether print() goes anywhere, and so whether its text is worth making.
  [[nodiscard]] bool prints() const noexcept {
    return !settings_.silent && settings_.results && output_error_ == 0;
  }
  /// Throws std::system_error if anything was lost on its way to standard output.
  void check_output() const;

 private:
  void write(int stream, std::string_view text);
  void erase_progress();

  Settings settings_;
  bool colours_;
  bool live_;
  std::mutex mutex_;
  bool progress_shown_ = false;
  std::atomic<int> output_error_ = 0;
  std::chrono::steady_clock::time_point next_progress_;
  std::chrono::steady_clock::duration progress_pause_;
};

/// A model's text on one line, with escapes for the characters that could drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace trawl
