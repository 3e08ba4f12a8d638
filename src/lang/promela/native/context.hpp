#pragma once

#include <array>
#include <string_view>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela {

/// What generated code and its host share. `tw_Context` in the prelude has the same members in the same
/// order.
struct NativeContext {
  Successors::Cursor* out;
  std::uint8_t* coverage;
  /// What each new edge starts with.
  std::uint64_t actors;
  std::uint64_t marks;
  std::uint16_t flags;
  std::uint16_t initiator;
  std::uint32_t timeout;
  /// A bit, by number modulo 64, for each channel on which some process may be waiting for a handshake.
  std::uint64_t heard;
  /// Steps that a looping transition may still take before the interpreter takes over.
  std::int64_t fuel;
  const char* stack_floor;

  void* host;
  void (*make_room)(NativeContext*, std::uint32_t size);
  /// Makes room for the edge that is being written to grow from `size` to `new_size` bytes, and keeps it.
  void (*enlarge)(NativeContext*, std::uint32_t size, std::uint32_t new_size);
  /// Memory for a state too long for the stack. Loans are returned in reverse order.
  std::byte* (*borrow)(NativeContext*, std::uint32_t size);
  void (*give_back)(NativeContext*);
  int (*interpret)(NativeContext*, const std::byte* state, std::uint32_t size, std::uint32_t pid);
  /// Between these, edges are held back, so that they can be dropped if the fuel runs out.
  void (*begin_trial)(NativeContext*);
  void (*end_trial)(NativeContext*, const std::byte* state, std::uint32_t size, std::uint32_t pid);
  /// Returns the edge_flag that ends a looping d_step, or 0.
  int (*sample_d_step)(NativeContext*, const std::byte* state, std::uint32_t size, std::uint32_t point,
                       std::uint32_t sample);
  /// These answer 0 or 1, or 2 for a run-time error.
  int (*enabled)(NativeContext*, const std::byte* state, std::uint32_t size, std::int32_t other,
                 std::uint32_t asker);
  int (*outranked)(NativeContext*, const std::byte* state, std::uint32_t size, std::uint32_t pid);

  /// As in Machine. The entry after the last process's is the state's size.
  std::array<std::uint32_t, trace_pid + 1> frame;
  std::array<std::uint32_t, most_processes + 1> channels_before;
};

/// The C that every generated file has: its types, and then, after the model's tables, its helpers.
extern const std::string_view prelude_types;
extern const std::string_view prelude_helpers;
/// Ends the short macros, so that embedded C can use those names.
extern const std::string_view prelude_end;

}  // namespace trawl::promela
