#include "engine/stepping/key_edges.hpp"

#include "engine/common/instruction_sets.hpp"

namespace trawl::engine {

void SourceBatch::load_halves(std::size_t count, std::size_t words) {
  halves.resize(2 * words);
  for (std::size_t w = 0; w < words; ++w) {
    std::uint32_t* const low = halves[2 * w].bits.data();
    std::uint32_t* const high = halves[2 * w + 1].bits.data();
    const KeyWord* const column = keys + w;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      const KeyWord word = column[i * words];
      low[i] = static_cast<std::uint32_t>(word);
      high[i] = static_cast<std::uint32_t>(word >> 32);
    }
  }
}

unsigned SourceBatch::join_codes(const KeyCodec& codec, std::span<const FieldId> fields, std::size_t begin,
                                 std::size_t end, std::uint32_t* codes) const {
  using Eight [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(4)]] = std::uint32_t;
  unsigned bits = 0;
  with_best_instructions([&] {
    const std::size_t first = begin / 8;
    const std::size_t last = (end + 7) / 8;
    Eight* const to = reinterpret_cast<Eight*>(codes);
    for (std::size_t i = first; i < last; ++i) to[i] = Eight{};
    for (const FieldId field : fields) {
      for (const auto [half, shift, width, lowest] : codec.pieces(field)) {
        const Eight* const from = reinterpret_cast<const Eight*>(halves[half].bits.data());
        const unsigned place = bits + lowest;
        for (std::size_t i = first; i < last; ++i) to[i] |= (from[i] >> shift & ((1U << width) - 1)) << place;
      }
      bits += codec.bits(field);
    }
  });
  return bits;
}

}  // namespace trawl::engine
