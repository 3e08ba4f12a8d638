#pragma once

#include <bitset>
#include <cstring>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lang/promela/ir/program.hpp"
#include "model/request.hpp"

namespace trawl::promela {

/// A state is the globals, then one frame per process in pid order. A frame starts with its point's code,
/// which also tells its proctype and so its size. Values are in the machine's byte order, unaligned.
struct Layout {
  Scalar code;
  std::vector<Id> points;  ///< by code
  std::uint32_t globals_size = 0;
  /// These are offsets in the globals. The claim and the trace block have their frames there.
  std::uint32_t last = none;
  std::uint32_t passed_accept = none;  ///< 1 if the last transition passed an `accept` label without stopping
  std::uint32_t inside = none;         ///< an Inside, if states within a transition may be stored
  std::uint32_t claim_frame = none;
  std::uint32_t trace_frame = none;
  std::uint32_t scratch_begin = 0;
  std::uint32_t scratch_end = 0;
  std::uint32_t c_data = 0;
  /// In a frame.
  std::uint32_t priority = none;
};

/// The entry points of a model's compiled C. They work on a state's bytes and the offset of a frame.
struct EmbeddedC {
  /// Runs a snippet. Returns 0 if its precondition is false, or it reports an error.
  int (*run)(Id snippet, std::byte* state, std::uint32_t frame, std::uint32_t pid,
             std::int32_t* value) = nullptr;
  /// Writes the first value of the C data of a proctype, or with `none` of the globals.
  void (*initialise)(Id owner, std::byte* data) = nullptr;
  /// What the snippets have printed since the last call.
  const char* (*take_output)() = nullptr;
  /// The error that the last snippet has reported; empty if none.
  const char* (*failure)() = nullptr;

  /// Why run() has just returned 0.
  [[nodiscard]] std::string why_failed(const CSnippet& snippet) const {
    return *failure() != '\0' ? failure() : "the precondition [" + snippet.precondition + "] is false";
  }
};

/// A scalar global that a request names.
struct Watched {
  std::string name;
  Expr load;
};

/// Where the steps start that were too long to finish. Any thread may add to it.
class AbandonedSteps {
 public:
  void add(const Place& place) {
    const std::scoped_lock lock(mutex_);
    places_.emplace(place.file, place.line);
  }
  [[nodiscard]] auto places() const {
    const std::scoped_lock lock(mutex_);
    return places_;
  }

 private:
  mutable std::mutex mutex_;
  std::set<std::pair<std::string, std::uint32_t>> places_;
};

/// A program as one search runs it.
struct System {
  Program program;
  Request request;
  Layout layout;
  Id claim = none;
  bool has_timeout = false;
  /// An atom or the claim reads `timeout`.
  bool watches_timeout = false;
  /// An atom asks for `accept` labels, and one of them is inside an atomic or d_step.
  bool has_inner_accept = false;
  /// As steps_on_inner_cycles() gives it. Empty unless the request counts endless runs or observes events.
  std::vector<bool> repeatable;
  /// What a false assertion gives. Under a claim that writes to the model it is that claim's doing, and no
  /// fact about the model alone.
  std::uint16_t assertion_flag = edge_flag::assertion;
  /// By proctype: the numbers of the channels on which it may answer a handshake.
  std::vector<std::bitset<most_channels + 1>> heard_channels;
  /// As where_channels_escape() gives it.
  std::optional<Place> channel_escape;
  std::vector<Watched> variables;  ///< Request::variables
  std::vector<Watched> changes;    ///< Observation::changes
  EmbeddedC c;
  std::vector<std::string> notes;
  std::shared_ptr<AbandonedSteps> abandoned = std::make_shared<AbandonedSteps>();

  [[nodiscard]] bool passes_accept(const Step& step) const noexcept {
    return has_inner_accept && step.then != Step::Then::anyone && step.proctype != claim &&
           (program.points[step.target].marks & mark::accept) != 0;
  }
  /// Whether a run that stays inside one transition for ever is a run.
  [[nodiscard]] bool counts_endless_runs() const noexcept { return request.cycles || claim != none; }
  /// Whether the step may lie on an inner cycle.
  [[nodiscard]] bool may_repeat(const Step& step) const noexcept {
    return !repeatable.empty() && repeatable[static_cast<std::size_t>(&step - program.steps.data())];
  }
  /// False only if the step never prints or passes anything that is observed.
  [[nodiscard]] bool may_give_event(const Step& step) const noexcept {
    return (request.events.prints && (step.kind == Step::Kind::print || step.kind == Step::Kind::c_code)) ||
           (!request.events.channels.empty() && step.uses_channel()) || !step.fair_labels.empty();
  }
  [[nodiscard]] bool observes() const noexcept {
    return request.events.prints || !request.events.channels.empty() || !changes.empty() ||
           request.events.fair_labels;
  }
};

/// Specialises the program for the request, applies the reductions that rewrite it, and lays it out.
[[nodiscard]] System prepare(const Program& program, const Request& request);

/// Sets every offset. `c_sizes` is empty until the C is compiled; then it has the bytes of C data of each
/// proctype, and last of the globals.
void lay_out(System& system, std::span<const std::uint32_t> c_sizes = {});

/// What a transition does last, so that scratch variables never tell two states apart.
inline void clear_scratch(const System& system, std::span<std::byte> state) noexcept {
  for (std::uint32_t at = system.layout.scratch_begin; at < system.layout.scratch_end; ++at) state[at] = {};
}

[[nodiscard]] inline std::int32_t read_scalar(const std::byte* at, Scalar scalar) noexcept {
  if (scalar.bits <= 8) return static_cast<std::int32_t>(*at);
  if (scalar.bits <= 16) {
    std::uint16_t half = 0;
    std::memcpy(&half, at, sizeof half);
    return scalar.truncate(half);
  }
  std::int32_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

inline void write_scalar(std::byte* at, Scalar scalar, std::int32_t value) noexcept {
  value = scalar.truncate(value);
  if (scalar.bits <= 8) {
    *at = static_cast<std::byte>(value);
  } else if (scalar.bits <= 16) {
    const auto half = static_cast<std::uint16_t>(value);
    std::memcpy(at, &half, sizeof half);
  } else {
    std::memcpy(at, &value, sizeof value);
  }
}

}  // namespace trawl::promela
