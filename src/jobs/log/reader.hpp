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

#include "jobs/log/line.hpp"

namespace trawl::logs {

inline constexpr std::size_t longest_line = std::size_t{16} << 20;

/// Whole lines of one file. Blocks are independent, so several threads may each parse one.
struct Block {
  std::string buffer;  ///< the lines, each with its "\n", then at least line_padding more bytes
  std::size_t size = 0;
  const std::string* file = nullptr;  ///< lasts as long as the reader
  std::uint64_t first_line = 1;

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
      if (first != last) visit(Line{{first, last}, file, number});
    }
  }
};

struct ReaderOptions {
  /// Read one after another. "-", or none at all, is standard input.
  std::vector<std::string> paths;
  /// Wait at the end of the last file for more, and go on with its successor when it is rotated.
  bool follow = false;
  /// Ends the reading when it is set.
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const Diagnostic&)> warn;
  std::size_t block_size = std::size_t{256} << 10;
};

/// Cuts files and pipes into Blocks. It hands over what has arrived, and never waits to fill a block.
class LogReader {
 public:
  enum class Got : std::uint8_t { lines, silence, end, interrupt };
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  /// Throws InputError at once if one of the files cannot be read.
  explicit LogReader(ReaderOptions options);
  ~LogReader();

  /// Fills `block`, whose memory it uses again. Answers `silence` if no whole line has come by `deadline`.
  /// Throws InputError for a file that is compressed or UTF-16, and for a line past longest_line.
  [[nodiscard]] Got next(Block& block, Deadline deadline = {});

  /// Whether a rotation has cut a line, which was left out.
  [[nodiscard]] bool has_lost_a_line() const;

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
  class Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace trawl::logs
