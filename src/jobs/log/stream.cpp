#include "jobs/log/stream.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/descriptor.hpp"
#include "jobs/log/files.hpp"
#include "jobs/log/gzip_reader.hpp"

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

void require_plain_text(const std::string& name, std::string_view start, Format format) {
  if (start.starts_with("PK\x03\x04"))
    refuse_log(name, "this file is a workbook or an archive", "save the table as CSV, or unpack the log");
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD"))
    refuse_log(name, "this file is compressed",
               "pipe it through zcat or zstdcat, or name a gzipped file *.gz");
  if (format == Format::xes) return;  // XML says its own encoding
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    refuse_log(name, "this file is saved as UTF-16", "save it as UTF-8");
  if (!needs_decoding(format) && start.find('\n') == start.npos &&
      start.find('\r') < start.find_last_not_of('\r') && start.find_last_not_of('\r') != start.npos)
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

using Got = LogReader::Got;
using Deadline = LogReader::Deadline;

class FileStream final : public Stream {
 public:
  explicit FileStream(const ReaderOptions& options) : options_(options) {
    for (const std::string& path : options_.paths) {
      names_.push_back(path == "-" ? "<stdin>" : path);
      if (path != "-" && ::access(path.c_str(), R_OK) != 0) fail_to_read_log(path);
    }
    open_current();
  }

  Got next(Block& block, Deadline deadline) override {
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
        inflated_.reset();
        file_ = Descriptor();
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

  bool has_lost_a_line() const override { return has_lost_a_line_ || torn_.has_value(); }

 private:
  const std::string& name() const { return names_[current_]; }
  bool is_followed() const {
    return options_.follow && current_ + 1 == names_.size() && S_ISREG(status_.st_mode) && !inflated_;
  }

  void open_current() {
    const std::string& path = options_.paths[current_];
    // Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to deadlines.
    file_ = Descriptor(path == "-" ? ::dup(STDIN_FILENO)
                                   : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file_ || ::fstat(file_.get(), &status_) != 0) fail_to_read_log(name());
    // A browser may unpack a download and leave its name.
    if (char first = 0; is_gzipped(path) && ::pread(file_.get(), &first, 1, 0) == 1 && first == '\x1F')
      inflated_.emplace(file_.get());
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
    if (inflated_) return inflate_into(block.buffer.data() + unfinished_.size(), wanted);
    const ssize_t count = ::read(file_.get(), block.buffer.data() + unfinished_.size(), wanted);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return {};
    if (count < 0) fail_to_read_log(name());
    return static_cast<std::size_t>(count);
  }

  std::size_t inflate_into(char* buffer, std::size_t wanted) {
    const std::optional<std::size_t> count = inflated_->read(buffer, wanted);
    if (!count) refuse_log(name(), "this gzipped file is damaged or cut short");
    return *count;
  }

  /// Makes a block of the lines that `count` new bytes complete. False if there are none.
  bool cut_lines(Block& block, std::size_t count) {
    const std::string_view fresh(block.buffer.data() + unfinished_.size(), count);
    block.starts_file = last_bytes_.empty();
    if (block.starts_file) {
      const Format stated = options_.fields->options().format;
      format_ = stated != Format::automatic ? stated : format_of(options_.paths[current_], fresh);
      require_plain_text(name(), fresh, format_);
    }
    last_bytes_ = fresh.substr(count - std::min<std::size_t>(count, 256));
    block.file = &name();
    block.format = format_;
    block.origins.clear();
    block.size = count;
    if (needs_decoding(format_)) return true;
    if (unfinished_.size() + std::min(fresh.find('\n'), count) > longest_line)
      Line{unfinished_, &name(), next_line_}.fail(
          fmt::format("this line is longer than the limit of {} MiB", longest_line >> 20),
          "a log has one event on each line");
    const std::size_t whole = fresh.rfind('\n') + 1;
    if (whole == 0) {
      unfinished_ += fresh;
      return false;
    }
    unfinished_.copy(block.buffer.data(), unfinished_.size());
    block.size = unfinished_.size() + whole;
    block.first_line = next_line_;
    next_line_ += count_lines(fresh);
    unfinished_ = fresh.substr(whole);
    if (torn_) mend_torn_line(block);
    return true;
  }

  bool take_last_line(Block& block) {
    if (unfinished_.empty()) return false;
    block = {std::exchange(unfinished_, {}), 0, &name(), next_line_, format_};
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
    has_lost_a_line_ |= needs_decoding(format_) && !last_bytes_.empty() && !last_bytes_.ends_with('\n');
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

  const ReaderOptions& options_;
  std::vector<std::string> names_;
  std::size_t current_ = 0;
  Descriptor file_;
  std::optional<GzipReader> inflated_;
  Format format_ = Format::automatic;
  struct stat status_ {};
  std::uint64_t next_line_ = 1;
  std::string unfinished_;  ///< the start of line `next_line_`
  std::string last_bytes_;
  std::optional<std::pair<std::string, std::uint64_t>> torn_;
  bool has_lost_a_line_ = false;
};

}  // namespace

std::unique_ptr<Stream> open_stream(const ReaderOptions& options) {
  return std::make_unique<FileStream>(options);
}

}  // namespace trawl::logs
