#pragma once

#include <vector>

#include "engine/common/memory.hpp"
#include "engine/common/spill_file.hpp"
#include "engine/common/state_id.hpp"
#include "engine/common/tasks.hpp"
#include "engine/folding/key_chunk.hpp"

namespace trawl::engine {

/// Keys by their ids, in chunks. The latest chunks are in memory, and the others in a file.
class KeyLog {
 public:
  /// It holds at most `most_resident` bytes of chunks in memory.
  KeyLog(MemoryBudget& budget, SpillSpace& spill, std::uint64_t most_resident, unsigned threads);

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] std::uint64_t resident_bytes() const noexcept { return resident_.size(); }
  /// Moves its chunks to the file, and holds no more than so many bytes from now on. Throws StoreFailure.
  void spill(std::uint64_t most_resident);

  /// Adds all of them, or throws StoreFailure and adds none.
  void append(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner);

  // Any thread may call these, while none appends.

  [[nodiscard]] std::uint64_t chunk_with(StateId id) const;
  [[nodiscard]] IdRange ids_of(std::uint64_t chunk) const {
    return {chunks()[chunk].first, chunk + 1 == chunk_count_ ? size_ : chunks()[chunk + 1].first};
  }
  void read_chunk(std::uint64_t chunk, Bytes& bytes) const;

  class Reader {
   public:
    explicit Reader(const KeyLog& log) : log_(log) {}
    /// The keys last until the next call.
    [[nodiscard]] KeyWord* decode(std::uint64_t chunk, std::size_t words);

   private:
    const KeyLog& log_;
    ChunkCoder coder_;
    Bytes bytes_;
    std::vector<KeyWord> keys_;
  };

 private:
  struct Chunk {
    StateId first;
    /// Within the file, and then the resident bytes.
    std::uint64_t offset;
    std::uint64_t size;
  };

  [[nodiscard]] Chunk* chunks() const noexcept { return chunks_.data<Chunk>(); }
  void keep(ByteView bytes);
  void flush();

  std::uint64_t most_resident_;
  std::vector<ChunkCoder> coders_;
  Region chunks_;
  std::uint64_t chunk_count_ = 0;
  std::uint64_t size_ = 0;
  SpillFile file_;
  Region resident_;
  std::uint64_t resident_end_ = 0;
};

}  // namespace trawl::engine
