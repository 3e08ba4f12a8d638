#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/log/fields.hpp"

namespace trawl::logs {

/// Whole lines of one file. Blocks are independent, so several threads may each parse one.
struct Block {
  std::string buffer;  ///< the lines, each with its "\n", then at least line_padding more bytes
  std::size_t size = 0;
  const std::string* file = nullptr;  ///< lasts as long as the reader
  std::uint64_t first_line = 1;
  Format format = Format::automatic;  ///< of the file
  bool starts_file = false;
  /// For lines that were converted from another format, where each came from.
  std::vector<std::pair<std::uint64_t, Line::Form>> origins;

  /// Calls `visit(const Line&)` for each line that is not blank.
  template <class Visit>
  void each_line(Visit&& visit) const {
    const auto is_space = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; };
    const char* const end = buffer.data() + size;
    std::uint64_t number = first_line;
    for (const char* next = buffer.data(); next != end; ++number) {
      const char* first = next;
      const char* last =
          static_cast<const char*>(std::memchr(first, '\n', static_cast<std::size_t>(end - first)));
      next = last + 1;
      // `cat` leaves the byte-order marks of its files in the middle.
      if (*first == '\xEF' && std::memcmp(first, "\xEF\xBB\xBF", 3) == 0) first += 3;
      while (is_space(*first)) ++first;
      while (last != first && is_space(last[-1])) --last;
      const auto [source, form] =
          origins.empty() ? std::pair(number, Line::Form::written) : origins[number - first_line];
      if (first != last) visit(Line{{first, last}, file, source, form});
    }
  }
};

struct ReaderOptions {
  /// Read one after another. "-", or none at all, is standard input.
  std::vector<std::string> paths;
  /// Must outlive the reader.
  const Fields* fields = nullptr;
  /// The formats whose events are put in the order of their times. None comes before the input has ended.
  std::vector<Format> sorted;
  /// Only the order of the times matters, and not their unit.
  bool ignores_durations = false;
  /// Ask for Line::Form::end_of_case, which needs XES not to be sorted.
  bool marks_cases = false;
  /// Wait at the end of the last file for more, and go on with its successor when it is rotated.
  bool follow = false;
  /// Ends the reading when it is set.
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const Diagnostic&)> warn;
  std::size_t block_size = std::size_t{256} << 10;
};

class Converter;
class Stream;

/// Cuts files and pipes into Blocks. It hands over what has arrived, and never waits to fill a block.
/// CSV, XES and OTLP arrive as JSON Lines.
class LogReader {
 public:
  enum class Got : std::uint8_t { lines, silence, end, interrupt };
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  /// Throws InputError at once if one of the files cannot be read.
  explicit LogReader(ReaderOptions options);
  ~LogReader();

  /// Fills `block`, whose memory it uses again. Answers `silence` if no whole line has come by `deadline`.
  /// Throws InputError for a file that cannot be read any further, such as one with a line past longest_line.
  [[nodiscard]] Got next(Block& block, Deadline deadline = {});

  /// Why some of what was read has not been handed over, as the reason for "unknown"; else empty.
  [[nodiscard]] std::string_view gap() const;

  /// Calls `visit(const Line&)` for all lines, and `pause()` after each block, which is when to flush output.
  /// Returns `end` or `interrupt`.
  template <class Visit, class Pause>
  Got each_line(Visit&& visit, Pause&& pause) {
    for (Block block;; pause()) {
      if (const Got got = next(block); got != Got::lines) return got;
      block.each_line(visit);
    }
  }

 private:
  ReaderOptions options_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Converter> converter_;
  /// What the stream has answered, while the converter still has earlier lines.
  std::optional<std::pair<Got, Block>> postponed_;
};

}  // namespace trawl::logs
