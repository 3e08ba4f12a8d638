// Columns. Where a step does arithmetic on many values, remembering it takes too many entries. It is then run
// on a whole column of keys at once, one operation after the other, as a vectorised database runs a query
// (Boncz, Zukowski and Nes 2005). The operations are compiled in advance, so no C compiler is needed.
//
// A ColumnProgram speaks of bytes, and is first translated to speak of the key's bits. Whatever depends on
// just one field is worked out for all of that field's codes, and becomes one lookup in a table.

#pragma once

#include <span>
#include <vector>

#include "engine/keys/key_codec.hpp"
#include "engine/stepping/column_machine.hpp"
#include "engine/stepping/key_edges.hpp"

namespace trawl::engine {

class ColumnStep {
 public:
  /// For states of `state_size` bytes.
  ColumnStep(ColumnProgram program, std::uint32_t actor, std::size_t state_size, const KeyCodec& codec);

  /// Whether it is likely to beat native code, with its unpacking and packing.
  [[nodiscard]] bool is_quick() const;
  [[nodiscard]] std::size_t bytes() const;

  /// Appends the edges of the sources, or marks them as exceptional.
  void run(std::span<const SourceIndex> sources, SourceBatch& batch, KeyEdges& out);

 private:
  struct Way {
    ColumnMachine::Register taken;
    std::vector<ColumnMachine::Register> target;  ///< its 32-bit halves
    /// Until the Stepper has gone this way once, and so marked its statements as covered, it is exceptional.
    bool covered = false;
  };

  void translate();
  template <class Words>
  void run_block(std::span<const SourceIndex> sources, SourceBatch& batch, KeyEdges& out, Words words);

  const ColumnProgram program_;
  const EdgeLabel label_;
  const std::size_t state_size_;
  const KeyCodec& codec_;

  std::uint64_t codec_version_ = 0;
  ColumnMachine machine_;
  std::vector<Way> ways_;
  ColumnMachine::Register exceptional_ = 0;
};

}  // namespace trawl::engine
