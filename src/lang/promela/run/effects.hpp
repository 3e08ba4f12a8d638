#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela {

/// A step that was executed, for traces and events.
struct Happening {
  const Step* step = nullptr;
  std::uint32_t pid = 0;
  bool merged = false;    ///< statement merging took it, so without that it is a transition of its own
  bool answers = false;   ///< the receive of a handshake
  bool violated = false;  ///< a false assertion
  std::string output;
  std::vector<std::string> fair_labels;  ///< those that it passed, as events
  Queue queue;                           ///< if it sent or received
  std::vector<std::int32_t> message;
  std::string truncation;  ///< the first value that did not fit where it was put, in words
};

[[nodiscard]] std::string describe_truncation(std::int32_t value, std::int32_t kept,
                                              const std::string& target);

/// A transition on its way.
struct Run {
  State state;
  std::uint32_t processes = 0;
  std::uint32_t pid = 0;  ///< the process that moved last
  bool keeps_control = false;
  std::uint16_t flags = 0;
  std::uint64_t actors = 0;
  std::size_t happenings = 0;  ///< the length of its part of Effects::log()
  std::string error;           ///< with its place
};

/// Tells whether a deterministic sequence of states repeats, by Brent's method.
class RepeatDetector {
 public:
  /// A d_step is watched only once it has gone round this often.
  static constexpr std::uint32_t unwatched_rounds = 1 << 16;
  enum class Verdict : std::uint8_t { go_on, repeats, too_long };

  void reset() noexcept { samples_ = 0; }
  Verdict sample(StateView state, Id point);

 private:
  State kept_;
  Id kept_point_ = none;
  std::uint64_t samples_ = 0;
};

/// Executes steps.
class Effects {
 public:
  Effects(const System& system, Machine& machine, std::span<std::uint8_t> coverage)
      : system_(system), program_(system.program), machine_(machine), coverage_(coverage) {}

  /// The initial state, or a run with an error.
  [[nodiscard]] Run start();
  /// Takes a move of `run.pid`, with any d_step that it opens and the steps that are merged with it.
  void apply(const Move& move, Run& run);
  /// Ends a transition whose source had `processes`: removes the youngest ones while their points vanish.
  void remove_finished(std::uint32_t processes, Run& run);

  void keep_log(bool wanted) noexcept { logging_ = wanted; }
  [[nodiscard]] std::span<const Happening> log(const Run& run) const {
    return std::span(log_).first(run.happenings);
  }

 private:
  /// For writing.
  [[nodiscard]] std::byte* bytes_at(std::uint32_t offset, std::uint32_t size, Run& run) const {
    machine_.touch(offset, size);
    return run.state.data() + offset;
  }
  void write(std::uint32_t offset, Scalar scalar, std::int32_t value, Run& run) const {
    write_scalar(bytes_at(offset, scalar.bytes(), run), scalar, value);
  }

  void take(const Move& move, Run& run);
  void execute(const Step& step, Run& run);
  void shake_hands(const Move& move, Run& run);
  void finish_d_step(const Step* step, Run& run);
  void settle(Id point, Run& run);
  bool would_fail(const Step& step, std::uint32_t pid);
  void begin(const Step& step, Run& run);
  std::string event_of(const FairLabel& label, std::uint32_t pid);
  void arrive(const Step& step, Run& run);
  void store(const Store& what, std::uint32_t pid, Run& run);
  /// `variable` is none for a field of a message.
  void note_truncation(std::int32_t value, Scalar scalar, Id variable);
  void reset(std::span<const Slot> slots, std::uint32_t pid, Run& run) const;
  void place_frame(const Proctype& proctype, std::uint32_t pid, Run& run) const;
  void create(Id proctype, std::span<const std::int32_t> arguments, std::int32_t priority, Run& run);
  void spawn(const Spawn& what, Run& run);
  void send(const Step& step, Run& run);
  void receive(const Step& step, Run& run);
  void remove_message(const Queue& queue, std::uint32_t slot, Run& run) const;
  void deliver(const Step& receive, const Queue& queue, Run& run);
  void announce(const Queue& queue, Step::Kind kind, Run& run);
  void follow_trace(const Queue& queue, Step::Kind kind, Run& run);
  void print(const Step& step, Run& run);
  void run_c(const Step& step, Run& run);

  const System& system_;
  const Program& program_;
  Machine& machine_;
  std::span<std::uint8_t> coverage_;
  const bool has_vanishing_ = std::ranges::any_of(program_.points, &Point::vanishes);
  bool logging_ = false;
  bool merging_ = false;
  std::vector<Happening> log_;
  const Step* current_ = nullptr;
  std::vector<std::int32_t> values_;
  std::vector<Move> inner_moves_;
  RepeatDetector repeats_;
};

}  // namespace trawl::promela
