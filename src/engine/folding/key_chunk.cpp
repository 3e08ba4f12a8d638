#include "engine/folding/key_chunk.hpp"

#include <zstd.h>

#include <bit>
#include <cstring>
#include <stdexcept>

namespace trawl::engine {
namespace {

struct ChunkHeader {
  std::uint16_t words;
  std::uint16_t count;
};

constexpr int chunk_compression_level = 1;
/// A smaller number is one byte. Any other is this plus its length less one, and then its bytes.
constexpr KeyWord first_length_mark = 248;
constexpr std::size_t longest_number = 1 + sizeof(KeyWord);

// Lengths vary without a rule, so neither of these branches on them.

std::byte* put_number(std::byte* to, KeyWord difference) {
  // Small differences of either sign become small numbers.
  const KeyWord number = difference << 1 ^ (0 - (difference >> 63));
  const auto length = static_cast<KeyWord>(std::bit_width(number | 1) + 7) / 8;
  const KeyWord if_long = 0 - KeyWord{number >= first_length_mark};
  *to = static_cast<std::byte>((number & ~if_long) | ((first_length_mark + length - 1) & if_long));
  std::memcpy(to + 1, &number, sizeof number);
  return to + 1 + (length & if_long);
}

KeyWord take_number(const std::byte*& from) {
  const auto mark = static_cast<KeyWord>(*from);
  KeyWord bytes = 0;
  std::memcpy(&bytes, from + 1, sizeof bytes);
  const KeyWord if_long = 0 - KeyWord{mark >= first_length_mark};
  const KeyWord length = mark % 8 + 1;
  const KeyWord number = (mark & ~if_long) | (bytes & ~KeyWord{0} >> (64 - 8 * length) & if_long);
  from += 1 + (length & if_long);
  return number >> 1 ^ (0 - (number & 1));
}

}  // namespace

void ChunkCoder::encode(const KeyWord* keys, std::size_t count, std::size_t words, Bytes& chunk) {
  if (!compressor_) compressor_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!compressor_) throw std::bad_alloc();
  const ChunkHeader header{static_cast<std::uint16_t>(words), static_cast<std::uint16_t>(count)};
  differences_.resize(sizeof header + count * words * longest_number);
  std::memcpy(differences_.data(), &header, sizeof header);
  std::byte* to = differences_.data() + sizeof header;
  for (std::size_t at = 0; at < count * words; ++at)
    to = put_number(to, keys[at] - (at < words ? 0 : keys[at - words]));

  const auto size = static_cast<std::size_t>(to - differences_.data());
  chunk.resize(ZSTD_compressBound(size));
  const std::size_t packed = ZSTD_compressCCtx(compressor_.get(), chunk.data(), chunk.size(),
                                               differences_.data(), size, chunk_compression_level);
  if (ZSTD_isError(packed) != 0) throw std::runtime_error(std::string("zstd: ") + ZSTD_getErrorName(packed));
  chunk.resize(packed);
}

bool ChunkCoder::decode(ByteView chunk, std::size_t words, std::vector<KeyWord>& keys) {
  if (!decompressor_) decompressor_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!decompressor_) throw std::bad_alloc();
  ChunkHeader header{};
  // A false header must not lead past the end.
  differences_.resize(sizeof header + keys_per_chunk * words * longest_number);
  const std::size_t size = ZSTD_decompressDCtx(decompressor_.get(), differences_.data(), differences_.size(),
                                               chunk.data(), chunk.size());
  if (ZSTD_isError(size) != 0 || size < sizeof header) return false;
  std::memcpy(&header, differences_.data(), sizeof header);
  if (header.words > words || header.count > keys_per_chunk) return false;

  keys.assign(header.count * words, 0);
  const std::byte* from = differences_.data() + sizeof header;
  KeyBuffer key{};
  for (KeyWord* to = keys.data(); to != keys.data() + keys.size(); to += words)
    for (std::size_t w = 0; w < header.words; ++w) to[w] = key[w] += take_number(from);
  return from == differences_.data() + size;
}

}  // namespace trawl::engine
