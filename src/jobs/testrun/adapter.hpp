#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "report/json.hpp"

namespace trawl::testrun {

using Milliseconds = std::chrono::milliseconds;

/// The adapter broke the protocol, or reported an error. It cannot be trusted with another request.
class AdapterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user has asked us to stop.
struct Interrupted {};

/// Where the protocol runs.
enum class AdapterStreams : std::uint8_t {
  standard,  ///< on standard input and output
  own,       ///< on descriptors that two variables name; what the adapter prints is kept for the report
  terminal,  ///< likewise, and the adapter has our standard streams and stays in our process group
};
inline constexpr const char* request_variable = "TRAWL_REQUEST_FD";
inline constexpr const char* reply_variable = "TRAWL_REPLY_FD";

/// A running adapter, in a process group of its own that ends with this object. One thread makes it, uses it
/// and destroys it.
class Adapter {
 public:
  /// Throws InputError if there is no such program.
  Adapter(const std::vector<std::string>& command, AdapterStreams streams,
          const std::atomic<bool>* interrupt);
  ~Adapter();
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  /// Sends one line, and returns the object in the line that answers it. Throws AdapterError and Interrupted.
  Json ask(std::string request, Milliseconds patience);
  /// Throws AdapterError if the adapter has written what nobody asked for.
  void require_silence();
  /// Asks it to end, and gives it the time to save what it has.
  void quit(Milliseconds patience) noexcept;

  /// The end of what it has written to standard error since the last call.
  [[nodiscard]] std::string take_errors();

 private:
  using Clock = std::chrono::steady_clock;

  bool read_errors();
  void read_reply();
  /// How it has ended, if it does so by then.
  [[nodiscard]] std::string ending(Clock::time_point deadline);
  [[noreturn]] void fail_as_gone(const char* otherwise);

  pid_t process_ = -1;
  Descriptor requests_, replies_, errors_;
  std::string received_;
  std::string error_text_;
  AdapterStreams streams_;
  const std::atomic<bool>* interrupt_;
};

/// While it lives, this process inherits what adapters leave outside their groups, such as daemons. At its
/// end it kills those.
class OrphanKeeper {
 public:
  OrphanKeeper();
  ~OrphanKeeper();
  OrphanKeeper(const OrphanKeeper&) = delete;
  OrphanKeeper& operator=(const OrphanKeeper&) = delete;

 private:
  std::vector<pid_t> earlier_children_;
};

}  // namespace trawl::testrun
