// A file of states is a row of blocks, each a header and a zstd frame. A block holds either the sizes of some
// levels or some states; a level's size comes before its states. A state is written as the bytes in which it
// differs from the one before it in the block. That is quick, and leaves zstd a fraction of the work.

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

 private:
  void read_block();
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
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
};

/// Reads several files of one set together, level by level. Damage only ends its states, so that a rank can
/// still take part in the exchanges that the others have begun.
class StateFileSetReader {
 public:
  StateFileSetReader(std::vector<StateFileReader> files, std::uint64_t levels)
      : files_(std::move(files)), levels_(levels) {}

  /// Lasts until the next call.
  [[nodiscard]] std::optional<StateView> next();
  /// Of the state that next() gave last, counted within the set.
  [[nodiscard]] std::uint64_t level() const { return (parts_begun_ - 1) / files_.size(); }
  /// On all ranks, as the files record it; 0 without files.
  [[nodiscard]] std::uint64_t level_width() const { return size_.everywhere; }
  void throw_if_damaged() const {
    if (damage_) std::rethrow_exception(damage_);
  }

 private:
  std::vector<StateFileReader> files_;
  std::uint64_t levels_;
  /// A part is one file's share of one level.
  std::uint64_t parts_begun_ = 0;
  LevelSize size_{};  ///< `in_file` counts down
  std::exception_ptr damage_;
};

}  // namespace trawl::engine
