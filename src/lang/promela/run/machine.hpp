#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "lang/promela/run/executor.hpp"
#include "lang/promela/run/system.hpp"
#include "model/factored.hpp"
#include "trawl/successors.hpp"

namespace trawl::promela {

/// These have frames, but are no processes.
inline constexpr std::uint32_t claim_pid = most_processes + 1;
inline constexpr std::uint32_t trace_pid = most_processes + 2;

/// Thrown by evaluation; the step that meets it becomes an edge with edge_flag::error.
struct RunTimeError {
  std::string message;
};

/// A live channel.
struct Queue {
  std::int32_t number = 0;
  const Channel* channel = nullptr;
  const ChannelType* type = nullptr;
  std::uint32_t offset = 0;  ///< of its buffer in the state

  [[nodiscard]] std::uint32_t message_offset(std::uint32_t slot) const noexcept {
    return offset + type->length_scalar().bytes() + slot * type->message_size;
  }
};

/// An executable option of a process; for a rendezvous send, together with the receive that answers it.
struct Move {
  const Step* step = nullptr;
  const Step* answer = nullptr;
  std::uint32_t partner = 0;
  std::string error;  ///< if finding out whether it is executable fails
};

/// Reads one state: the values of expressions, and who can move.
class Machine {
 public:
  explicit Machine(const System& system) : system_(system), program_(system.program) {}

  /// Looks at a state that it has not seen, and finds its frames.
  void open(StateView state);
  /// Looks at a state that steps have made from the opened one. Frames form a stack, so those below
  /// `processes` are still known.
  void view(const std::byte* state, std::uint32_t processes) noexcept {
    state_ = state;
    processes_ = processes;
  }
  /// Takes note of a frame that follows the last.
  void push_frame(const Proctype& proctype) noexcept;

  [[nodiscard]] std::uint32_t processes() const noexcept { return processes_; }
  [[nodiscard]] std::uint32_t frame(std::uint32_t pid) const noexcept { return frames_[pid]; }
  /// The channels in existence when process `pid` starts.
  [[nodiscard]] std::uint32_t channels_before(std::uint32_t pid) const noexcept {
    return channels_before_[pid];
  }
  [[nodiscard]] Id point_id(std::uint32_t pid) const noexcept {
    return system_.layout.points[static_cast<std::size_t>(read(frames_[pid], system_.layout.code))];
  }
  [[nodiscard]] const Point& point(std::uint32_t pid) const noexcept {
    return program_.points[point_id(pid)];
  }
  /// It touches no byte, since the state's shape decides it.
  [[nodiscard]] Id proctype_id(std::uint32_t pid) const noexcept {
    const auto code = static_cast<std::size_t>(read_scalar(state_ + frames_[pid], system_.layout.code));
    return program_.points[system_.layout.points[code]].proctype;
  }
  [[nodiscard]] const Proctype& proctype(std::uint32_t pid) const noexcept {
    return program_.proctypes[proctype_id(pid)];
  }

  /// Every read and write of a state's bytes must come through here. A search that remembers steps takes the
  /// other bytes not to matter.
  void touch(std::uint32_t offset, std::uint32_t size) const noexcept {
    if (touched != nullptr) touched->add(offset, size);
  }
  [[nodiscard]] std::int32_t read(std::uint32_t offset, Scalar scalar) const noexcept {
    touch(offset, scalar.bytes());
    return read_scalar(state_ + offset, scalar);
  }

  [[nodiscard]] std::int32_t evaluate(const Expr& expr, std::uint32_t pid);
  /// The offset in the state that a load names.
  [[nodiscard]] std::uint32_t address(const Expr& load, std::uint32_t pid);
  [[nodiscard]] bool all_may_stop() const noexcept;

  [[nodiscard]] Queue queue(std::int32_t number) const;
  [[nodiscard]] std::uint32_t length(const Queue& queue) const noexcept;
  [[nodiscard]] std::int32_t field(const Queue& queue, std::uint32_t slot, std::size_t index) const noexcept;
  /// The message that a receive on a buffered channel takes, or none.
  [[nodiscard]] std::uint32_t matching_slot(const Queue& queue, const Step& receive, std::uint32_t pid);
  [[nodiscard]] bool matches(std::span<const ReceiveField> pattern, std::span<const std::int32_t> message,
                             std::uint32_t pid);
  /// What a send hands over, before truncation.
  void sent_values(const Step& send, std::uint32_t pid, std::vector<std::int32_t>& values);

  /// Appends what the process may do, after `provided` and priorities have had their say.
  void add_moves(std::uint32_t pid, std::vector<Move>& moves, OptionRange options = {});
  /// Appends the executable options of a point.
  void add_options(const Point& from, std::uint32_t pid, std::vector<Move>& moves, OptionRange options = {});
  /// For `enabled(other)` in the process `asker`.
  [[nodiscard]] bool enabled(std::int32_t other, std::uint32_t asker);
  [[nodiscard]] bool outranked(std::uint32_t pid);

  bool timeout = false;
  TouchedBytes* touched = nullptr;

 private:
  [[nodiscard]] bool is_process(std::int32_t pid) const noexcept {
    return static_cast<std::uint32_t>(pid) < processes_;
  }
  std::int32_t evaluate_rare(const Expr& expr, std::uint32_t pid);
  std::int32_t poll(const Expr& expr, std::uint32_t pid);
  [[nodiscard]] bool any_marked(std::int32_t marks) const noexcept;
  void add_step(const Step& step, std::uint32_t pid, std::vector<Move>& moves);
  void add_handshakes(const Step& send, const Queue& queue, std::uint32_t pid, std::vector<Move>& moves);
  bool listens(const Step& receive, const Queue& queue, std::uint32_t pid);
  bool can_move(std::uint32_t pid);

  const System& system_;
  const Program& program_;
  const std::byte* state_ = nullptr;
  std::uint32_t processes_ = 0;
  std::array<std::uint32_t, trace_pid + 1> frames_{};
  std::array<std::uint32_t, most_processes + 1> channels_before_{};
  std::vector<std::int32_t> offered_;
  std::size_t enabled_depth_ = 0;
};

/// Throws unless a message of `fields` fields fits the channel.
void check_arity(const Queue& queue, std::size_t fields);

}  // namespace trawl::promela
