#include "report/console.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/process.hpp"

namespace trawl {
namespace {

using namespace std::chrono_literals;

bool is_capable_terminal(int stream) { return ::isatty(stream) != 0 && environment_value("TERM") != "dumb"; }

/// Returns 0 or an error number.
int write_fully(int stream, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(stream, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd writable{stream, POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

Console::Console(Settings settings)
    : settings_(settings),
      colours_(!settings.launched && is_capable_terminal(STDOUT_FILENO) &&
               environment_value("NO_COLOR").empty()),
      live_(!settings.launched && is_capable_terminal(STDERR_FILENO)),
      progress_pause_(live_ ? 200ms : 5s) {
  next_progress_ = std::chrono::steady_clock::now() + progress_pause_;
}

Console::~Console() { clear_progress(); }

void Console::print(std::string_view text) {
  if (settings_.results) write(STDOUT_FILENO, text);
}

void Console::print_data(std::string_view text) { write(STDOUT_FILENO, text); }

void Console::remark(std::string_view text) {
  if (!settings_.quiet) write(STDERR_FILENO, text);
}

void Console::complain(std::string_view text) { write(STDERR_FILENO, text); }

void Console::write(int stream, std::string_view text) {
  if (settings_.silent) return;
  const std::scoped_lock lock(mutex_);
  erase_progress();
  const int error = write_fully(stream, text);
  if (stream == STDOUT_FILENO && error != 0) output_error_ = error;
}

void Console::progress(std::string_view line) {
  if (settings_.silent || settings_.quiet) return;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  // A log of a run that takes days should stay short.
  if (!live_) progress_pause_ = std::min<decltype(progress_pause_)>(progress_pause_ * 3 / 2, 5min);
  next_progress_ = now + progress_pause_;
  winsize size{};
  if (live_ && ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line = line.substr(0, size.ws_col - 1);
  write_fully(STDERR_FILENO, live_ ? fmt::format("\r{}\x1b[K", line) : fmt::format("{}\n", line));
  progress_shown_ = live_;
}

void Console::clear_progress() {
  const std::scoped_lock lock(mutex_);
  erase_progress();
}

void Console::erase_progress() {
  if (progress_shown_) write_fully(STDERR_FILENO, "\r\x1b[K");
  progress_shown_ = false;
}

std::string Console::paint(Tone tone, std::string_view text) const {
  constexpr std::array codes{"1;32", "1;31", "1;33", "1", "2"};
  if (!colours_) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], text);
}

void Console::check_output() const {
  // A reader that has seen enough, like `head`, is no failure.
  if (output_error_ != 0 && output_error_ != EPIPE)
    throw std::system_error(output_error_.load(), std::generic_category(), "cannot write to standard output");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte >= ' ' && byte != 127)
      shown += character;
    else
      shown += byte == '\n' ? "\\n" : byte == '\t' ? " " : fmt::format("\\x{:02x}", byte);
  }
  return shown;
}

}  // namespace trawl
