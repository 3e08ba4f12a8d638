#include "jobs/log/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/descriptor.hpp"

namespace trawl::logs {
namespace {

/// How often a silent input is looked at, and the interrupt with it.
constexpr std::chrono::milliseconds poll_interval{20};

[[noreturn]] void refuse_log(const std::string& name, std::string message, std::string hint = {}) {
  throw InputError(Diagnostic{.place = {name}, .message = std::move(message), .hint = std::move(hint)});
}

[[noreturn]] void fail_to_read_log(const std::string& name) {
  refuse_log(name, "cannot read this file: " + std::generic_category().message(errno));
}

void require_plain_text(const std::string& name, std::string_view start) {
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD"))
    refuse_log(name, "this file is compressed", "pipe it through zcat or zstdcat");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    refuse_log(name, "this file is saved as UTF-16", "save it as UTF-8");
  if (start.find('\n') == start.npos && start.find('\r') < start.find_last_not_of('\r') &&
      start.find_last_not_of('\r') != start.npos)
    refuse_log(name, "the lines of this file end in a carriage return alone", "save it with LF or CRLF");
}

bool is_json_object(std::string line) {
  const std::size_t size = line.size();
  line.append(line_padding + 1, '\n');
  return LineParser().try_parse({line.data(), size}) != nullptr;
}

std::uint64_t count_lines(std::string_view text) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; (at = text.find('\n', at) + 1) != 0;) ++count;
  return count;
}

}  // namespace

class LogReader::Stream {
 public:
  explicit Stream(ReaderOptions options) : options_(std::move(options)) {
    if (options_.paths.empty()) options_.paths = {"-"};
    for (const std::string& path : options_.paths) {
      names_.push_back(path == "-" ? "<stdin>" : path);
      if (path != "-" && ::access(path.c_str(), R_OK) != 0) fail_to_read_log(path);
    }
    open_current();
  }

  Got next(Block& block, Deadline deadline) {
    while (current_ < names_.size()) {
      if (options_.interrupt != nullptr && *options_.interrupt) return Got::interrupt;
      if (is_followed() && was_truncated()) {
        const bool has_line = leave_rotated_file(block);
        ::lseek(file_.get(), 0, SEEK_SET);
        if (has_line) return Got::lines;
      }
      // Asked before the read, so that the old file is drained after its writer has moved on.
      const bool has_successor = is_followed() && was_replaced();
      const bool is_ready = S_ISREG(status_.st_mode) || wait(file_.get(), deadline);
      const std::optional<std::size_t> count = is_ready ? read_into(block) : std::nullopt;
      if (count > 0) {
        if (cut_lines(block, *count)) return Got::lines;
        if (S_ISREG(status_.st_mode)) continue;
      } else if (count && (has_successor || !is_followed())) {
        const bool has_line = has_successor ? leave_rotated_file(block) : take_last_line(block);
        if (has_successor || ++current_ < names_.size()) open_current();
        if (has_line) return Got::lines;
        continue;
      } else if (count) {
        wait(-1, deadline);
      }
      if (deadline && std::chrono::steady_clock::now() >= *deadline) return Got::silence;
    }
    return Got::end;
  }

  bool has_lost_a_line() const { return has_lost_a_line_ || torn_.has_value(); }

 private:
  const std::string& name() const { return names_[current_]; }
  bool is_followed() const {
    return options_.follow && current_ + 1 == names_.size() && S_ISREG(status_.st_mode);
  }

  void open_current() {
    const std::string& path = options_.paths[current_];
    // Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to deadlines.
    file_ = Descriptor(path == "-" ? ::dup(STDIN_FILENO)
                                   : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file_ || ::fstat(file_.get(), &status_) != 0) fail_to_read_log(name());
    next_line_ = 1;
    last_bytes_.clear();
  }

  static bool wait(int descriptor, Deadline deadline) {
    std::chrono::milliseconds pause = poll_interval;
    if (deadline)
      pause = std::clamp(
          std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now()),
          std::chrono::milliseconds::zero(), pause);
    pollfd request{.fd = descriptor, .events = POLLIN};
    return ::poll(&request, 1, static_cast<int>(pause.count())) > 0;
  }

  /// Appends to the unfinished line. Zero is the end of the file; nothing means "try again".
  std::optional<std::size_t> read_into(Block& block) {
    // Reading as much as is held keeps the copying of a long line linear.
    const std::size_t wanted = std::max(options_.block_size, unfinished_.size());
    const std::size_t needed = unfinished_.size() + wanted + line_padding;
    if (block.buffer.size() < needed) block.buffer.resize(needed);
    const ssize_t count = ::read(file_.get(), block.buffer.data() + unfinished_.size(), wanted);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return {};
    if (count < 0) fail_to_read_log(name());
    return static_cast<std::size_t>(count);
  }

  /// Makes a block of the lines that `count` new bytes complete. False if there are none.
  bool cut_lines(Block& block, std::size_t count) {
    const std::string_view fresh(block.buffer.data() + unfinished_.size(), count);
    if (last_bytes_.empty()) require_plain_text(name(), fresh);
    last_bytes_ = fresh.substr(count - std::min<std::size_t>(count, 256));
    if (unfinished_.size() + std::min(fresh.find('\n'), count) > longest_line)
      Line{unfinished_, &name(), next_line_}.fail(
          fmt::format("this line is longer than the limit of {} MiB", longest_line >> 20),
          "a log has one JSON object on each line");
    const std::size_t whole = fresh.rfind('\n') + 1;
    if (whole == 0) {
      unfinished_ += fresh;
      return false;
    }
    unfinished_.copy(block.buffer.data(), unfinished_.size());
    block.size = unfinished_.size() + whole;
    block.file = &name();
    block.first_line = next_line_;
    next_line_ += count_lines(fresh);
    unfinished_ = fresh.substr(whole);
    if (torn_) mend_torn_line(block);
    return true;
  }

  bool take_last_line(Block& block) {
    if (unfinished_.empty()) return false;
    block = {std::exchange(unfinished_, {}), 0, &name(), next_line_};
    block.size = block.buffer.size() + 1;
    block.buffer.append(line_padding + 1, '\n');
    return true;
  }

  /// Whether what was read last is no longer there, as after logrotate's `copytruncate`.
  bool was_truncated() const {
    const auto size = static_cast<off_t>(last_bytes_.size());
    std::string now(last_bytes_.size(), '\0');
    return size != 0 &&
           (::pread(file_.get(), now.data(), now.size(), ::lseek(file_.get(), 0, SEEK_CUR) - size) != size ||
            now != last_bytes_);
  }

  /// Whether the name leads to another file, to which something has been written.
  bool was_replaced() const {
    struct stat named {};
    const std::string& path = options_.paths[current_];
    return path != "-" && ::stat(path.c_str(), &named) == 0 && named.st_size > 0 &&
           (named.st_ino != status_.st_ino || named.st_dev != status_.st_dev);
  }

  /// True if the file's last line, though it has no end, is whole, and now in the block.
  bool leave_rotated_file(Block& block) {
    const bool has_line = is_json_object(unfinished_) && take_last_line(block);
    if (unfinished_.find_first_not_of(" \t\r") != std::string::npos) torn_ = {unfinished_, next_line_};
    unfinished_.clear();
    last_bytes_.clear();
    next_line_ = 1;
    return has_line;
  }

  /// The rest of a line that a rotation cut is either the start of the new file, or lost.
  void mend_torn_line(Block& block) {
    const auto [start, number] = *std::exchange(torn_, {});
    if (is_json_object(start + block.buffer.substr(0, block.buffer.find('\n')))) {
      block.buffer.insert(0, start);
      block.size += start.size();
      return;
    }
    has_lost_a_line_ = true;
    if (options_.warn)
      options_.warn(Line{start, &name(), number}.diagnostic(
          "the file was rotated in the middle of this line, which is left out"));
  }

  ReaderOptions options_;
  std::vector<std::string> names_;
  std::size_t current_ = 0;
  Descriptor file_;
  struct stat status_ {};
  std::uint64_t next_line_ = 1;
  std::string unfinished_;  ///< the start of line `next_line_`
  std::string last_bytes_;
  std::optional<std::pair<std::string, std::uint64_t>> torn_;
  bool has_lost_a_line_ = false;
};

LogReader::LogReader(ReaderOptions options) : stream_(std::make_unique<Stream>(std::move(options))) {}
LogReader::~LogReader() = default;

bool LogReader::has_lost_a_line() const { return stream_->has_lost_a_line(); }

LogReader::Got LogReader::next(Block& block, Deadline deadline) { return stream_->next(block, deadline); }

}  // namespace trawl::logs
