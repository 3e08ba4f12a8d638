// What generated code and its host share. It is written once, in what C and C++ have in common: the host
// compiles it, and each generated file begins with its text.

#pragma once

#include <cstddef>
#include <string_view>
#include <tuple>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela::c_interface {

// The prelude defines these for C.
using u8 = std::byte;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

#define TRAWL_DECLARE_AND_QUOTE(...) __VA_ARGS__ inline constexpr std::string_view text = #__VA_ARGS__ "\n";

// clang-format off
TRAWL_DECLARE_AND_QUOTE(
typedef struct { u32 offset, size, events_size; u16 flags, initiator; u64 actors, marks; } tw_Edge;
typedef struct { tw_Edge *next_edge, *edges_end; u8 *bytes, *next_byte, *bytes_end; } tw_Cursor;

typedef struct tw_Context tw_Context;
struct tw_Context {
  tw_Cursor *out;
  unsigned char *coverage;
  // What each new edge starts with.
  u64 actors, marks;
  u16 flags, initiator;
  u32 timeout;
  // A bit, by number modulo 64, for each channel on which some process may be waiting for a handshake.
  u64 heard;
  // Steps that a looping transition may still take before the interpreter takes over.
  long long fuel;
  const char *stack_floor;

  void *host;
  void (*make_room)(tw_Context *, u32 size);
  // Makes room for the edge that is being written to grow from `size` to `new_size` bytes, and keeps it.
  void (*enlarge)(tw_Context *, u32 size, u32 new_size);
  // Memory for a state too long for the stack. It is given back in reverse order.
  u8 *(*borrow)(tw_Context *, u32 size);
  void (*give_back)(tw_Context *);
  int (*interpret)(tw_Context *, const u8 *state, u32 size, u32 pid);
  // Between these, edges are held back, so that they can be dropped if the fuel runs out.
  void (*begin_trial)(tw_Context *);
  void (*end_trial)(tw_Context *, const u8 *state, u32 size, u32 pid);
  // Returns the edge_flag that ends a looping d_step, or 0.
  int (*sample_d_step)(tw_Context *, const u8 *state, u32 size, u32 point, u32 sample);
  // These answer 0 or 1, or 2 for a run-time error.
  int (*enabled)(tw_Context *, const u8 *state, u32 size, int other, u32 asker);
  int (*outranked)(tw_Context *, const u8 *state, u32 size, u32 pid);

  // As in Machine. The entry after the last process holds the size of the state.
  u32 frame[258];
  u32 channels_before[256];
};
)
// clang-format on

#undef TRAWL_DECLARE_AND_QUOTE

static_assert(std::extent_v<decltype(tw_Context::frame)> == trace_pid + 1);
static_assert(std::extent_v<decltype(tw_Context::channels_before)> == most_processes + 1);

// Edge and Cursor belong to the public interface, so they are declared there. Each member lies where C has
// it.
template <class Type>
constexpr auto edge_layout = std::tuple(sizeof(Type), offsetof(Type, offset), offsetof(Type, size),
                                        offsetof(Type, events_size), offsetof(Type, flags),
                                        offsetof(Type, initiator), offsetof(Type, actors),
                                        offsetof(Type, marks));
template <class Type>
constexpr auto cursor_layout = std::tuple(sizeof(Type), offsetof(Type, next_edge), offsetof(Type, edges_end),
                                          offsetof(Type, bytes), offsetof(Type, next_byte),
                                          offsetof(Type, bytes_end));
static_assert(edge_layout<tw_Edge> == edge_layout<Edge>);
static_assert(cursor_layout<tw_Cursor> == cursor_layout<Successors::Cursor>);

[[nodiscard]] inline tw_Cursor* to_c(Successors::Cursor& cursor) {
  return reinterpret_cast<tw_Cursor*>(&cursor);
}
[[nodiscard]] inline Successors::Cursor& from_c(tw_Cursor* cursor) {
  return *reinterpret_cast<Successors::Cursor*>(cursor);
}

}  // namespace trawl::promela::c_interface
