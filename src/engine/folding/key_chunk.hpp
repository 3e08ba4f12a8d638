// A chunk is some keys in little room, if they are sorted. Each word is written as its difference from the
// same word of the key before. Few differences are common, and they come in patterns, which zstd then finds.
// Checkpoints hold chunks, so their form is part of the stored format.

#pragma once

#include <memory>
#include <vector>

#include "engine/keys/key.hpp"
#include "engine/net/exchange.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace trawl::engine {

/// Enough for zstd to learn the patterns, and few enough that reading one key does not take long.
inline constexpr std::size_t keys_per_chunk = 8192;

/// One thread's way to and from chunks.
class ChunkCoder {
 public:
  /// Replaces `chunk`. There are at most keys_per_chunk.
  void encode(const KeyWord* keys, std::size_t count, std::size_t words, Bytes& chunk);
  /// Replaces `keys`, and fills them up with zeros to `words`. False if this is no chunk of such keys.
  [[nodiscard]] bool decode(ByteView chunk, std::size_t words, std::vector<KeyWord>& keys);

 private:
  std::shared_ptr<ZSTD_CCtx_s> compressor_;
  std::shared_ptr<ZSTD_DCtx_s> decompressor_;
  Bytes differences_;
};

}  // namespace trawl::engine
