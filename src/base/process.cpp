#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <string_view>
#include <system_error>

#include "base/files.hpp"

namespace trawl {
namespace {

using End = CommandResult::End;

void require_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start a program");
}

struct Pipe {
  Descriptor reading;
  Descriptor writing;

  Pipe() {
    std::array<int, 2> ends{};
    require_call(::pipe2(ends.data(), O_CLOEXEC) == 0);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }
};

/// Kills a child's process group when we end, even by SIGKILL, which a parent-death signal would do for the
/// child alone. The group inherits the reading end of a pipe whose writing end only we hold. When that
/// closes, the kernel signals the reading end's owner: see F_SETOWN and F_SETSIG in fcntl(2).
class Lifeline {
 public:
  Lifeline() = default;
  /// What a program that has ended leaves running, such as a compiler's server, is meant to stay.
  ~Lifeline() { ::fcntl(inherited(), F_SETFL, 0); }
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;

  [[nodiscard]] int inherited() const { return pipe_.reading.get(); }
  /// The number under which the child holds it. Before glibc 2.29, a descriptor cannot keep its own.
  [[nodiscard]] int number_in_child() const { return pipe_.writing.get(); }
  void tie(pid_t group) const {
    ::fcntl(inherited(), F_SETOWN, -group);
    ::fcntl(inherited(), F_SETSIG, SIGKILL);
    ::fcntl(inherited(), F_SETFL, O_ASYNC);
  }

 private:
  Pipe pipe_;
};

struct ResidentBytes {
  std::uint64_t all = 0;
  std::uint64_t of_files = 0;
};

ResidentBytes resident_bytes_of(const std::string& process) {
  std::uint64_t addresses = 0;
  std::uint64_t all = 0;
  std::uint64_t of_files = 0;
  std::ifstream("/proc/" + process + "/statm") >> addresses >> all >> of_files;
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return {all * page, of_files * page};
}

ResidentBytes resident_bytes_of_tree(const std::string& process) {
  ResidentBytes sum = resident_bytes_of(process);
  std::ifstream children("/proc/" + process + "/task/" + process + "/children");
  for (std::string child; children >> child;) {
    const ResidentBytes part = resident_bytes_of_tree(child);
    sum = {sum.all + part.all, sum.of_files + part.of_files};
  }
  return sum;
}

std::uint64_t command_memory_limit = UINT64_MAX;
std::function<void()> on_command_memory_exceeded;

/// The bytes by which the child may still grow.
std::uint64_t memory_left_for(pid_t child) {
  if (command_memory_limit == UINT64_MAX) return UINT64_MAX;
  // However low the limit, a small model can be preprocessed.
  constexpr std::uint64_t always_granted = std::uint64_t{16} << 20;
  const ResidentBytes used = resident_bytes_of_tree(std::to_string(child));
  const std::uint64_t granted = std::max(
      command_memory_limit - std::min(command_memory_limit, memory_in_use()), used.of_files + always_granted);
  return granted - std::min(granted, used.all);
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  return pointers;
}

std::vector<char*> environment_with(const std::vector<std::string>& additions) {
  std::vector<char*> entries = c_strings(additions);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(additions, [&](const std::string& added) { return added.starts_with(name); }))
      entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

/// Before glibc 2.29, posix_spawn() cannot change the folder. A shell could, but may drop the exported
/// functions that a batch job needs, such as `module`.
std::vector<std::string> words_to_start(const Command& command) {
  if (command.folder.empty()) return command.arguments;
  std::vector<std::string> words{"/usr/bin/env", "-C", command.folder, "--"};
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  return words;
}

/// Starts the child as the leader of a process group. Returns 0 or an error number.
int spawn_leader(const Command& command, std::array<int, 3> streams, const Lifeline& lifeline, pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  posix_spawn_file_actions_adddup2(&actions, lifeline.inherited(), lifeline.number_in_child());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> words = words_to_start(command);
  std::vector<char*> arguments = c_strings(words);
  arguments.push_back(nullptr);
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(),
                                 environment_with(command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) lifeline.tie(child);
  return error;
}

/// Leaves the child unreaped, so that its id cannot be given to another process before we signal its group.
bool has_ended(pid_t child) {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

/// Gathers output until the child ends, or returns why it must be killed.
std::optional<End> follow_child(const Command& command, pid_t child, std::array<pollfd, 3> watched,
                                CommandResult& result) {
  const auto deadline = std::chrono::steady_clock::now() + command.time_limit;
  std::array<char, 1 << 16> block;
  // The streams close just before the child ends, so the first waits after that are short.
  constexpr long longest_wait_ns = 20'000'000;
  long wait_ns = 20'000;
  for (;;) {
    const bool streams_open = watched[0].fd >= 0 || watched[1].fd >= 0;
    const bool ended = has_ended(child);
    if (!streams_open) wait_ns = std::min(2 * wait_ns, longest_wait_ns);
    const std::uint64_t memory_left = memory_left_for(child);
    if (memory_left == 0) return End::out_of_memory;
    // A program touches at most a few bytes in a nanosecond.
    const auto safe_ns =
        static_cast<long>(std::clamp<std::uint64_t>(memory_left / 4, 2'000'000, longest_wait_ns));
    const timespec wait{.tv_nsec = ended ? 0 : streams_open ? safe_ns : std::min(wait_ns, safe_ns)};
    const int ready = ::ppoll(watched.data(), watched.size(), &wait, nullptr);
    if (ready == 0 && ended) return std::nullopt;
    if (std::chrono::steady_clock::now() >= deadline) return End::out_of_time;
    if (ready <= 0) continue;
    if (watched[2].revents != 0) {
      if (command.stop_signal == 0) return End::cancelled;
      ::kill(child, command.stop_signal);
      watched[2].fd = -1;
    }
    for (const int stream : {0, 1}) {
      if (watched[stream].revents == 0) continue;
      const ssize_t count = ::read(watched[stream].fd, block.data(), block.size());
      if (count > 0)
        (stream == 0 ? result.output : result.errors).append(block.data(), static_cast<std::size_t>(count));
      else if (count == 0 || errno != EINTR)
        watched[stream].fd = -1;
    }
    if (result.output.size() + result.errors.size() > command.output_limit) return End::too_much_output;
  }
}

}  // namespace

CommandResult run_command(const Command& command, const std::stop_token& stop) {
  if (command.arguments.empty()) return {.code = ENOENT};
  // Unlike a pipe, a file neither blocks us nor raises SIGPIPE when the child does not read it.
  const Descriptor input = file_in_memory(command.input);
  const Descriptor wake(::eventfd(0, EFD_CLOEXEC));
  require_call(static_cast<bool>(wake));
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(wake.get(), 1); });
  Pipe output;
  Pipe errors;
  const Lifeline lifeline;

  pid_t child = 0;
  if (const int error =
          spawn_leader(command, {input.get(), output.writing.get(), errors.writing.get()}, lifeline, child))
    return {.code = error};
  output.writing = Descriptor();
  errors.writing = Descriptor();

  CommandResult result;
  const std::optional<End> cut_short = follow_child(
      command, child,
      {{{output.reading.get(), POLLIN}, {errors.reading.get(), POLLIN}, {wake.get(), POLLIN}}}, result);
  if (cut_short) ::kill(-child, SIGKILL);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) require_call(errno == EINTR);
  if (cut_short == End::out_of_memory && !command.is_dispensable) on_command_memory_exceeded();
  result.end = cut_short.value_or(WIFEXITED(status) ? End::exited : End::signalled);
  result.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  // These are env's codes for a program that it may not run, and for one that it does not find.
  if (!command.folder.empty() && result.end == End::exited && (result.code == 126 || result.code == 127))
    return {.code = result.code == 126 ? EACCES : ENOENT};
  return result;
}

void limit_memory_of_commands(std::uint64_t bytes, std::function<void()> exceeded) {
  command_memory_limit = bytes;
  on_command_memory_exceeded = std::move(exceeded);
}

std::uint64_t memory_in_use() { return resident_bytes_of("self").all; }

std::string describe_failure(const Command& command, const CommandResult& result) {
  const std::string& name = command.arguments.at(0);
  switch (result.end) {
    case End::exited:
      return name + " exited with code " + std::to_string(result.code);
    case End::signalled:
      return name + " was ended by signal " + std::to_string(result.code);
    case End::not_started:
      return name + " could not be started: " + std::generic_category().message(result.code);
    case End::out_of_time:
      return name + " took too long";
    case End::too_much_output:
      return name + " wrote too much";
    case End::out_of_memory:
      return name + " needs more memory than the limit leaves";
    case End::cancelled:
      break;
  }
  return name + " was stopped";
}

std::string shell_quoted(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=.,/:@%").find(static_cast<char>(c)) != std::string::npos;
  };
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char c : word) line += c == '\'' ? R"('\'')" : std::string(1, c);
    line += '\'';
  }
  return line;
}

std::string environment_value(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> c_compiler() {
  std::istringstream text(environment_value("CC"));
  std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
  if (words.empty()) words.emplace_back("cc");
  return words;
}

}  // namespace trawl
