#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace trawl {

/// A state is a canonical byte string: equal states have equal bytes, on every rank. Its length may vary.
using StateView = std::span<const std::byte>;
using State = std::vector<std::byte>;

/// Bits of Edge::flags.
namespace edge_flag {
/// An assertion failed on the way. The target is a state like any other.
inline constexpr std::uint16_t assertion = 1;
/// A run-time error. The edge has no target, is not counted, and its source is no deadlock.
inline constexpr std::uint16_t error = 2;
/// The claim or observer that watches the model has seen a bad prefix. The edge has no target.
inline constexpr std::uint16_t violation = 4;
/// The model could not finish this step within Request::step_memory. No target; the search is incomplete.
inline constexpr std::uint16_t gave_up = 8;
/// Nothing moved: a final state repeats itself for a claim.
inline constexpr std::uint16_t stutter = 16;
/// The step was possible only because nothing else was.
inline constexpr std::uint16_t timeout = 32;
inline constexpr std::uint16_t no_target = error | violation | gave_up;
}  // namespace edge_flag

/// The bit that stands for a process, or other actor, in Edge::actors. All from the 64th on share the last.
[[nodiscard]] constexpr std::uint64_t actor_bit(std::uint32_t actor) noexcept {
  return std::uint64_t{1} << (actor < 63 ? actor : 63);
}

/// One transition. Generated C code writes this layout too.
struct Edge {
  std::uint32_t offset = 0;       ///< of the target in the buffer; a multiple of 8
  std::uint32_t size = 0;         ///< of the target
  std::uint32_t events_size = 0;  ///< bytes of events, which follow the padded target
  std::uint16_t flags = 0;
  std::uint16_t initiator = 0;  ///< the actor that began the step; with Request::actors
  std::uint64_t actors = 0;     ///< all that moved, as actor_bit()s; with Request::actors
  std::uint64_t marks = 0;      ///< the acceptance sets that hold this edge

  [[nodiscard]] bool has_target() const noexcept { return (flags & edge_flag::no_target) == 0; }
};

/// Something observable that happened during a step. A label depends only on the source state and the edge.
struct Event {
  std::string_view label;
  std::uint32_t actor = 0;
};

/// Where a Stepper writes edges. One buffer takes the successors of many states, so that a search can look
/// them up as a batch.
class Successors {
 public:
  /// Bytes past a target's end that may be read, and until the next edge is added also overwritten.
  static constexpr std::size_t slack = 64;
  [[nodiscard]] static constexpr std::size_t padded(std::size_t size) noexcept {
    return (size + 7) & ~std::size_t{7};
  }

  /// The writing position. Generated C code advances it directly, and calls make_room() when it runs out.
  struct Cursor {
    Edge* next_edge;
    Edge* edges_end;
    std::byte* bytes;
    std::byte* next_byte;
    std::byte* bytes_end;  ///< `slack` more bytes follow
  };

  /// A buffer that grows to hold all that is written.
  Successors();
  /// A buffer of fixed size. When it is full, `flush` must consume its edges, and then it is cleared. That
  /// may be in the middle of one state's successors: one atomic sequence can have millions.
  Successors(std::size_t edge_capacity, std::size_t byte_capacity, std::function<void(Successors&)> flush);
  Successors(const Successors&) = delete;
  Successors& operator=(const Successors&) = delete;

  /// Appends an edge and returns it for its flags and marks. The reference lasts until the next call that
  /// adds.
  Edge& add(StateView target) {
    Edge& edge = add_blank(target.size());
    if (!target.empty()) std::memcpy(cursor_.bytes + edge.offset, target.data(), target.size());
    return edge;
  }

  /// Appends an edge whose target the caller then writes to bytes_of().
  Edge& add_blank(std::size_t size) {
    if (cursor_.next_edge == cursor_.edges_end || room() < padded(size)) make_room(size);
    Edge& edge = *cursor_.next_edge++;
    edge = {.offset = static_cast<std::uint32_t>(cursor_.next_byte - cursor_.bytes),
            .size = static_cast<std::uint32_t>(size)};
    cursor_.next_byte += padded(size);
    return edge;
  }

  /// Attaches an event to the edge that was added last. Never flushes, and leaves references to edges valid.
  void add_event(Event event);

  /// Flushes or grows, so that one more edge with a target of `size` bytes fits.
  void make_room(std::size_t size);

  [[nodiscard]] std::span<Edge> edges() noexcept { return {edges_.data(), cursor_.next_edge}; }
  [[nodiscard]] std::span<const Edge> edges() const noexcept { return {edges_.data(), size()}; }
  [[nodiscard]] std::size_t size() const noexcept {
    return static_cast<std::size_t>(cursor_.next_edge - edges_.data());
  }
  [[nodiscard]] StateView target(const Edge& edge) const noexcept {
    return {cursor_.bytes + edge.offset, edge.size};
  }
  [[nodiscard]] std::span<std::byte> bytes_of(const Edge& edge) noexcept {
    return {cursor_.bytes + edge.offset, edge.size};
  }
  /// The labels point into the buffer.
  [[nodiscard]] std::vector<Event> events(const Edge& edge) const;

  void clear() noexcept {
    cursor_.next_edge = edges_.data();
    cursor_.next_byte = cursor_.bytes;
  }

  [[nodiscard]] Cursor& cursor() noexcept { return cursor_; }

 private:
  [[nodiscard]] std::size_t room() const noexcept {
    return static_cast<std::size_t>(cursor_.bytes_end - cursor_.next_byte);
  }
  void grow_bytes(std::size_t wanted);

  Cursor cursor_{};
  std::vector<Edge> edges_;
  std::vector<std::byte> bytes_;
  std::function<void(Successors&)> flush_;
};

}  // namespace trawl
