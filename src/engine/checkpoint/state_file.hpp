// A file of states is a row of blocks, each a header and its content. A block holds the sizes of some levels,
// or some states; a level's size comes before its states. States that are bytes are written as the bytes in
// which each differs from the one before it in the block, which leaves zstd a fraction of the work. Keys are
// written as they are, or as a chunk of the log, after a block with the KeyOrder that the chunks are in.

#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.hpp"
#include "engine/common/state_list.hpp"
#include "engine/folding/key_chunk.hpp"
#include "engine/keys/key_order.hpp"

struct ZSTD_CCtx_s;

namespace trawl::engine {

struct LevelSize {
  std::uint64_t in_file;
  std::uint64_t everywhere;
};

/// Makes blocks. One per thread.
class BlockMaker {
 public:
  BlockMaker();

  /// Both append to `out`. States need Candidate::slack, and are held back until a block is full.
  void add_levels(std::span<const LevelSize> levels, Bytes& out);
  void add_state(StateView state, Bytes& out);
  void finish_states(Bytes& out);

 private:
  void pack(std::uint32_t kind, ByteView content, Bytes& out);

  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  Bytes content_;
  std::size_t used_ = 0;
  Bytes previous_;
  std::size_t previous_size_ = 0;
};

// Each of these replaces `block`.
void make_key_block(std::span<const KeyWord> keys, std::size_t words, std::size_t key_bytes, Bytes& block);
void make_order_block(const KeyOrder& order, Bytes& block);
void make_chunk_block(ByteView chunk, Bytes& block);

/// Appends to a file. Throws std::system_error.
class StateFileWriter {
 public:
  /// Cuts the file to `length` first.
  StateFileWriter(std::string path, std::uint64_t length);

  void append(ByteView blocks);
  [[nodiscard]] std::uint64_t length() const { return length_; }
  /// Waits until all is on disk.
  void flush();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  Descriptor file_;
  std::uint64_t length_;
};

/// Reads a file's first `length` bytes. Throws InputError.
class StateFileReader {
 public:
  /// On a parallel file system each open is a call to a server, but a rank may read thousands of files by
  /// turns.
  StateFileReader(std::string path, std::uint64_t length, bool stays_open = true)
      : path_(std::move(path)), length_(length), stays_open_(stays_open) {}

  [[nodiscard]] LevelSize next_level();
  /// Lasts until the next call.
  [[nodiscard]] StateView next_state();
  /// One key at least, and `most` at most. They last until the next call.
  [[nodiscard]] std::span<const KeyWord> next_keys(std::uint64_t most, std::size_t words);

 private:
  void read_block();
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  void decode_keys(std::size_t words);
  [[nodiscard]] ByteView take(std::size_t count);
  [[noreturn]] void fail(const std::string& how) const;

  std::string path_;
  std::uint64_t length_;
  bool stays_open_;
  Descriptor file_;
  std::uint64_t offset_ = 0;
  std::deque<LevelSize> levels_;
  Bytes content_;
  std::size_t taken_ = 0;
  State state_;

  std::uint32_t kind_ = 0;  ///< of the block in content_
  KeyOrder order_;
  ChunkCoder chunks_;
  std::vector<KeyWord> keys_;
  std::span<const KeyWord> keys_left_;
};

/// Reads several files of one set together, level by level. Damage only ends its states, so that a rank can
/// still take part in the exchanges that the others have begun.
class StateFileSetReader {
 public:
  StateFileSetReader(std::vector<StateFileReader> files, std::uint64_t levels)
      : files_(std::move(files)), levels_(levels) {}

  /// Lasts until the next call.
  [[nodiscard]] std::optional<StateView> next();
  /// For a set of keys. They belong to one level.
  [[nodiscard]] std::optional<std::span<const KeyWord>> next_keys(std::size_t words);
  /// Of the state that next() gave last, counted within the set.
  [[nodiscard]] std::uint64_t level() const { return (parts_begun_ - 1) / files_.size(); }
  /// On all ranks, as the files record it; 0 without files.
  [[nodiscard]] std::uint64_t level_width() const { return size_.everywhere; }
  void throw_if_damaged() const {
    if (damage_) std::rethrow_exception(damage_);
  }

 private:
  /// The file that has the next state, or null.
  [[nodiscard]] StateFileReader* next_part();

  std::vector<StateFileReader> files_;
  std::uint64_t levels_;
  /// A part is one file's share of one level.
  std::uint64_t parts_begun_ = 0;
  LevelSize size_{};  ///< `in_file` counts down
  std::exception_ptr damage_;
};

}  // namespace trawl::engine
