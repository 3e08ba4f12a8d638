#include "jobs/testrun/adapter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "base/diagnostic.hpp"
#include "report/console.hpp"

namespace trawl::testrun {
namespace {

constexpr std::size_t longest_reply = std::size_t{16} << 20;
constexpr std::size_t errors_kept = 8192;
constexpr int interrupt_check_ms = 50;

/// Low, since a shell can redirect only those below 10.
constexpr int request_descriptor = 3, reply_descriptor = 4;

/// Above the descriptors that the child moves these to.
Descriptor out_of_the_way(const Descriptor& end) {
  Descriptor moved(::fcntl(end.get(), F_DUPFD_CLOEXEC, reply_descriptor + 1));
  if (!moved) throw std::system_error(errno, std::generic_category(), "pipe");
  return moved;
}

struct Channel {
  Descriptor read_end, write_end;

  Channel() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    read_end = out_of_the_way(Descriptor(ends[0]));
    write_end = out_of_the_way(Descriptor(ends[1]));
  }
};

Descriptor without_blocking(Descriptor descriptor) {
  ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
  return descriptor;
}

/// With the launcher's variables, an adapter that uses MPI, as `trawl mock` may, would claim to be this rank.
std::vector<char*> inherited_environment() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const bool launchers = text.starts_with("OMPI_") || text.starts_with("PMIX_") ||
                           text.starts_with("PMI_") || text.starts_with("SLURM_STEP_");
    const bool ours = text.starts_with(request_variable) || text.starts_with(reply_variable);
    if ((!launchers || text.starts_with("OMPI_ALLOW_")) && !ours) kept.push_back(*entry);
  }
  return kept;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 120;
  return printable(text.substr(0, std::min(text.find('\n'), shown))) + (text.size() > shown ? "..." : "");
}

/// Waking an idle core can take longer than a quick adapter's answer, so look for a moment before sleeping.
void await_any(std::span<pollfd> watched, int patience_ms) {
  const auto sleep_from = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  while (std::chrono::steady_clock::now() < sleep_from) {
    if (::poll(watched.data(), watched.size(), 0) != 0) return;
    std::this_thread::yield();
  }
  ::poll(watched.data(), watched.size(), patience_ms);
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  glob_t lists{};
  if (::glob("/proc/self/task/*/children", 0, nullptr, &lists) == 0)
    for (std::size_t i = 0; i < lists.gl_pathc; ++i) {
      std::ifstream list(lists.gl_pathv[i]);
      for (pid_t child = 0; list >> child;) children.push_back(child);
    }
  ::globfree(&lists);
  return children;
}

}  // namespace

Adapter::Adapter(const std::vector<std::string>& command, AdapterStreams streams,
                 const std::atomic<bool>* interrupt)
    : streams_(streams), interrupt_(interrupt) {
  // Writing to an adapter that has gone must be an error of this thread, and not the end of the process.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  sigemptyset(&signals);

  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const bool has_own = streams != AdapterStreams::standard;
  std::array variables{fmt::format("{}={}", request_variable, request_descriptor),
                       fmt::format("{}={}", reply_variable, reply_descriptor)};
  std::vector<char*> environment = inherited_environment();
  if (has_own) environment.insert(environment.end(), {variables[0].data(), variables[1].data()});
  environment.push_back(nullptr);
  Channel input, output, errors, launch;
  const pid_t parent = ::getpid();

  // Not posix_spawn(), which cannot tie the child's life to ours. Until exec, the child makes system calls
  // only.
  process_ = ::fork();
  if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the adapter");
  if (process_ == 0) {
    if (streams != AdapterStreams::terminal) ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(1);
    ::signal(SIGPIPE, SIG_DFL);
    ::sigprocmask(SIG_SETMASK, &signals, nullptr);
    if (streams != AdapterStreams::terminal) ::dup2(errors.write_end.get(), STDERR_FILENO);
    if (streams == AdapterStreams::own) {
      ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      ::dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    ::dup2(input.read_end.get(), has_own ? request_descriptor : STDIN_FILENO);
    ::dup2(output.write_end.get(), has_own ? reply_descriptor : STDOUT_FILENO);
    ::execvpe(arguments.front(), arguments.data(), environment.data());
    const int cause = errno;
    ::_exit(::write(launch.write_end.get(), &cause, sizeof cause) < 0 ? 1 : 127);
  }

  launch.write_end = Descriptor();
  int cause = 0;
  while (::read(launch.read_end.get(), &cause, sizeof cause) < 0 && errno == EINTR) {
  }
  if (cause != 0) {
    ::waitpid(process_, nullptr, 0);
    throw InputError(fmt::format("cannot start the adapter '{}': {}", command.front(),
                                 std::generic_category().message(cause)),
                     command.front().find('/') == std::string::npos
                         ? "a program in this folder needs ./ before its name"
                         : "");
  }
  requests_ = without_blocking(std::move(input.write_end));
  replies_ = without_blocking(std::move(output.read_end));
  errors_ = without_blocking(std::move(errors.read_end));
}

Adapter::~Adapter() {
  // The adapter is reaped only now, so its number cannot have passed to another process.
  ::kill(-process_, SIGKILL);
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
  while (::waitpid(-process_, nullptr, 0) > 0 || errno == EINTR) {
  }
}

bool Adapter::read_errors() {
  if (!errors_) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(errors_.get(), buffer.data(), buffer.size());
  if (count == 0) errors_ = Descriptor();
  if (count <= 0) return false;
  error_text_.append(buffer.data(), static_cast<std::size_t>(count));
  if (error_text_.size() > errors_kept) error_text_.erase(0, error_text_.size() - errors_kept);
  return true;
}

std::string Adapter::take_errors() {
  read_errors();
  return std::exchange(error_text_, {});
}

void Adapter::read_reply() {
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(replies_.get(), buffer.data(), buffer.size());
  if (count == 0)
    fail_as_gone(streams_ == AdapterStreams::standard ? "the adapter closed its standard output"
                                                      : "the adapter closed its descriptor for replies");
  if (count > 0) received_.append(buffer.data(), static_cast<std::size_t>(count));
  if (received_.size() > longest_reply)
    throw AdapterError(
        fmt::format("the reply is longer than {} MiB: {}", longest_reply >> 20, excerpt(received_)));
}

std::string Adapter::ending(Clock::time_point deadline) {
  for (int pause_ms = 1;; pause_ms = std::min(2 * pause_ms, interrupt_check_ms)) {
    siginfo_t info{};
    if (::waitid(P_PID, static_cast<id_t>(process_), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        info.si_pid != 0)
      return info.si_code == CLD_EXITED ? fmt::format("the adapter exited with code {}", info.si_status)
                                        : fmt::format("the adapter was ended by signal {} ({})",
                                                      info.si_status, ::strsignal(info.si_status));
    if (Clock::now() >= deadline || (interrupt_ != nullptr && interrupt_->load(std::memory_order_relaxed)))
      return {};
    if (!read_errors()) ::poll(nullptr, 0, pause_ms);
  }
}

void Adapter::fail_as_gone(const char* otherwise) {
  const std::string how = ending(Clock::now() + Milliseconds(500));
  throw AdapterError(how.empty() ? otherwise : how);
}

void Adapter::require_silence() {
  if (received_.empty()) read_reply();
  if (!received_.empty())
    throw AdapterError(fmt::format("the adapter wrote more than one reply: {}", excerpt(received_)));
}

Json Adapter::ask(std::string request, Milliseconds patience) {
  request += '\n';
  std::string_view unsent = request;
  const Clock::time_point deadline = Clock::now() + patience;
  std::size_t searched = 0;
  while (received_.find('\n', std::exchange(searched, received_.size())) == std::string::npos) {
    if (interrupt_ != nullptr && interrupt_->load(std::memory_order_relaxed)) throw Interrupted{};
    if (!unsent.empty()) {
      const ssize_t count = ::write(requests_.get(), unsent.data(), unsent.size());
      if (count < 0 && errno == EPIPE)
        fail_as_gone(streams_ == AdapterStreams::standard ? "the adapter closed its standard input"
                                                          : "the adapter closed its descriptor for requests");
      unsent.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
    std::array<pollfd, 3> watched{{{replies_.get(), POLLIN, 0},
                                   {errors_.get(), POLLIN, 0},
                                   {unsent.empty() ? -1 : requests_.get(), POLLOUT, 0}}};
    // The clock is read before the poll, so that a reply is never missed because we ourselves were held up.
    const auto left = std::chrono::ceil<Milliseconds>(deadline - Clock::now()).count();
    await_any(watched, static_cast<int>(std::clamp<std::int64_t>(left, 0, interrupt_check_ms)));
    if (watched[1].revents != 0) read_errors();
    if (watched[0].revents != 0) read_reply();
    if (left > 0 || received_.find('\n', searched) != std::string::npos) continue;
    const std::string how = ending(deadline);
    throw AdapterError(!how.empty() ? how
                                    : fmt::format("no reply to {} within {} ms (--reply-ms); {}",
                                                  excerpt(request), patience.count(),
                                                  received_.empty() ? "does the adapter flush its output?"
                                                                    : "a reply must end with a newline"));
  }

  const std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  Json reply;
  try {
    reply = Json::parse(line);
  } catch (const JsonError&) {
    reply = {};
  }
  if (!reply.is_object())
    throw AdapterError(fmt::format(
        "the reply is no JSON object: {}{}", excerpt(line),
        streams_ == AdapterStreams::standard ? "; if the program prints, see --protocol-fds" : ""));
  if (const Json* const error = reply.find("error"); error != nullptr && !error->is_null())
    throw AdapterError("the adapter reports: " +
                       (error->is_string() ? error->string() : error->compact()).substr(0, errors_kept));
  if (!received_.empty()) require_silence();
  if (!unsent.empty()) throw AdapterError("the adapter replied before it had read the request");
  return reply;
}

void Adapter::quit(Milliseconds patience) noexcept {
  constexpr std::string_view request = "{\"op\":\"quit\"}\n";
  if (::write(requests_.get(), request.data(), request.size()) < 0) return;
  requests_ = Descriptor();
  static_cast<void>(ending(Clock::now() + patience));
}

OrphanKeeper::OrphanKeeper() : earlier_children_(own_children()) { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

OrphanKeeper::~OrphanKeeper() {
  // Each orphan that dies hands us its own children.
  for (bool found = true; std::exchange(found, false);)
    for (const pid_t child : own_children())
      if (std::ranges::count(earlier_children_, child) == 0 && ::kill(child, SIGKILL) == 0)
        found = ::waitpid(child, nullptr, 0) == child || errno == EINTR || found;
  ::prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace trawl::testrun
