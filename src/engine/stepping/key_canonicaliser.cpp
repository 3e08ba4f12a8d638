#include "engine/stepping/key_canonicaliser.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "engine/common/candidate.hpp"
#include "engine/common/instruction_sets.hpp"

namespace trawl::engine {
namespace {

/// An entry that is not in its first slot takes the slow way.
constexpr std::size_t slots_per_piece_entry = 8;
/// The entries of all pieces, in words. More would seldom be used again, and would not stay in the cache.
constexpr std::size_t most_piece_words = std::size_t{1} << 23;

}  // namespace

KeyCanonicaliser::KeyCanonicaliser(Canonicaliser& canonicaliser, const KeyCodec& codec, StepMemory& memory)
    : canonicaliser_(canonicaliser),
      symmetry_(*canonicaliser.factored()),
      codec_(codec),
      words_(codec.words()),
      memory_(memory),
      set_sizes_(symmetry_.set_sizes()),
      tables_(symmetry_.pieces().size(), {KeyMap(words_, slots_per_piece_entry, 0)}),
      entries_(no_share + images + words_),
      permuted_(portion * words_),
      unpacker_(codec) {
  for (const std::uint32_t size : set_sizes_) positions_in_set_.insert(positions_in_set_.end(), size, size);
  entries_[no_share + member] = positions_in_set_.size();
  positions_in_set_.push_back(1);
  sums_.resize(positions_in_set_.size());
  positions_.resize(positions_in_set_.size());
  for (const Table& table : tables_) memory_.charge(table.entries.bytes());
  memory_.charge(tables_.size() * sizeof(Table) + 2 * sums_.size() * sizeof(Column));
}

void KeyCanonicaliser::follow_codec() {
  KeyBuffer moved{};
  for (std::size_t piece = 0; piece < tables_.size(); ++piece) {
    KeyBuffer& mask = tables_[piece].mask;
    codec_.add_bits_of(shape_field, mask);
    for (const std::uint32_t offset : symmetry_.pieces()[piece].read)
      codec_.add_bits_of(codec_.field_in_body(offset), mask);
    for (const std::uint32_t offset : symmetry_.pieces()[piece].moved) {
      codec_.add_bits_of(codec_.field_in_body(offset), mask);
      codec_.add_bits_of(codec_.field_in_body(offset), moved);
    }
  }
  for (std::size_t w = 0; w < words_; ++w) unmoved_[w] = ~moved[w];
}

void KeyCanonicaliser::apply(KeyEdges& edges, std::size_t first, SourceBatch& batch) {
  if (std::exchange(codec_version_, codec_.version()) != codec_.version()) follow_codec();
  with_key_words(words_, [&](auto words) {
    for (std::size_t begin = first; begin < edges.count; begin += portion) {
      const std::size_t count = std::min(portion, edges.count - begin);
      KeyWord* const keys = edges.target(begin);
      for (Column& sums : sums_) sums.fill(0);
      for (std::size_t piece = 0; piece < tables_.size(); ++piece) look_up(piece, keys, count, words);
      sort_members();
      permute(keys, count, words);
      for (std::size_t edge = 0; edge < count; ++edge) {
        if ((is_known_[edge] & 1) != 0) [[likely]] {
          copy_key(keys + edge * words, &permuted_[edge * words], words);
        } else if (!apply_to_bytes(keys + edge * words, edge)) {
          batch.leave_to_stepper(edges.sources[begin + edge]);
        }
      }
    }
  });
}

template <class Words>
void KeyCanonicaliser::look_up(std::size_t piece, const KeyWord* keys, std::size_t count, Words words) {
  Table& table = tables_[piece];
  for (std::size_t edge = 0; edge < count; ++edge) {
    KeyBuffer masked;
    for_each_word(words, [&](std::size_t w) { masked[w] = keys[edge * words + w] & table.mask[w]; });
    const KeyWord* const slot =
        table.entries.slots() + (quick_hash(masked.data(), words) >> table.entries.shift()) * (words + 1);
    auto entry = static_cast<Entry>(slot[words]);
    if (entry == 0 || !same_key(slot, masked.data(), words)) [[unlikely]]
      entry = find_or_learn(piece, keys + edge * words);
    table.found[edge] = entry;
    std::int64_t& sum = sums_[entries_[entry + member]][edge];
    sum = static_cast<std::int64_t>(static_cast<KeyWord>(sum) + entries_[entry + weight]);
  }
}

/// A member's position is the number of those that come before it.
void KeyCanonicaliser::sort_members() {
  using Four [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(8)]] = std::int64_t;
  with_best_instructions([this] {
    std::size_t first = 0;
    for (const std::uint32_t size : set_sizes_) {
      for (std::size_t later = 0; later < size; ++later) {
        Four* const sums = reinterpret_cast<Four*>(sums_[first + later].data());
        Four* const positions = reinterpret_cast<Four*>(positions_[first + later].data());
        for (std::size_t i = 0; i < portion / 4; ++i) {
          // Vectors compare with a sign, so the top bit is turned over.
          sums[i] = (sums[i] & ~std::int64_t{0xFF}) ^ INT64_MIN;
          positions[i] = Four{} + static_cast<std::int64_t>(later);
        }
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
          const Four* const its_sums = reinterpret_cast<Four*>(sums_[first + earlier].data());
          Four* const its_positions = reinterpret_cast<Four*>(positions_[first + earlier].data());
          for (std::size_t i = 0; i < portion / 4; ++i) {
            const Four minus_one_if_overtaken = sums[i] < its_sums[i];
            positions[i] += minus_one_if_overtaken;
            its_positions[i] -= minus_one_if_overtaken;
          }
        }
      }
      first += size;
    }
  });
}

template <class Words>
void KeyCanonicaliser::permute(const KeyWord* keys, std::size_t count, Words words) {
  with_best_instructions([&, keys, count, words] {
    const KeyWord* const entries = entries_.data();
    const Column* const positions = positions_.data();
    const std::span<const Table> tables = tables_;
    for (std::size_t edge = 0; edge < count; ++edge) {
      KeyBuffer key;
      for_each_word(words, [&](std::size_t w) { key[w] = keys[edge * words + w] & unmoved_[w]; });
      std::uint64_t is_known = 1;
      for (const Table& table : tables) {
        const KeyWord* const entry = entries + table.found[edge];
        const auto position = static_cast<std::size_t>(positions[entry[member]][edge]);
        xor_keys(key.data(), key.data(), entry + images + position * words, words);
        is_known &= entry[known_positions] >> position;
      }
      copy_key(&permuted_[edge * words], key.data(), words);
      is_known_[edge] = is_known;
    }
  });
}

bool KeyCanonicaliser::apply_to_bytes(KeyWord* key, std::size_t edge) {
  const StateView state = unpacker_.unpack(key);
  for (std::size_t piece = 0; piece < tables_.size(); ++piece) {
    const Entry entry = tables_[piece].found[edge];
    if (entry != no_share && entries_[entry + version] != codec_version_)
      write_images(entry, body_of(state), piece);
  }
  const StateView body = canonicaliser_.representative(body_of(state));
  const std::size_t size = body.size() + codec_.suffix();
  representative_.resize(std::max(representative_.size(), size + Candidate::slack));
  std::ranges::copy(state.last(codec_.suffix()), std::ranges::copy(body, representative_.begin()).out);
  return codec_.pack_successor(state, key, {representative_.data(), size}, key);
}

KeyCanonicaliser::Entry KeyCanonicaliser::find_or_learn(std::size_t piece, const KeyWord* key) {
  Table& table = tables_[piece];
  KeyBuffer masked;
  for (std::size_t w = 0; w < words_; ++w) masked[w] = key[w] & table.mask[w];
  if (const KeyWord known = table.entries.find(masked.data()); known != 0) return static_cast<Entry>(known);
  if (!memory_.charge(0) || entries_.size() > most_piece_words) return no_share;

  const StateView state = body_of(unpacker_.unpack(key));
  assert(unpacker_.knows_all_codes() && "the key stands for a state");
  const std::optional<FactoredSymmetry::Share> share = symmetry_.share(state, piece);
  const std::size_t its_member = share && share->member ? *share->member : positions_in_set_.size() - 1;
  Entry entry = no_share;
  if (share && positions_in_set_[its_member] <= most_positions) {
    entry = static_cast<Entry>(entries_.size());
    entries_.resize(entry + images + positions_in_set_[its_member] * words_);
    // Twice, as a vector has up to as much room again.
    memory_.charge(2 * (entries_.size() - entry) * sizeof(KeyWord));
    entries_[entry + weight] = share->weight;
    entries_[entry + member] = its_member;
    write_images(entry, state, piece);
  }
  const std::size_t bytes = table.entries.bytes();
  table.entries.insert(masked.data(), entry,
                       std::bit_ceil((table.entries.size() + 1) * slots_per_piece_entry));
  memory_.charge(table.entries.bytes() - bytes);
  return entry;
}

/// An image with a value that the codec lacks stays unknown, and is tried again once the codec has learned.
void KeyCanonicaliser::write_images(Entry entry, StateView state, std::size_t piece) {
  entries_[entry + version] = codec_version_;
  for (std::uint32_t position = 0; position < positions_in_set_[entries_[entry + member]]; ++position) {
    if ((entries_[entry + known_positions] >> position & 1) != 0) continue;
    KeyBuffer image{};
    bool is_known = true;
    for (const auto [offset, value] : symmetry_.image(state, piece, position)) {
      const std::int32_t code = codec_.code_of(codec_.field_in_body(offset), value);
      is_known = is_known && code >= 0;
      if (is_known)
        xor_keys(image.data(), image.data(), codec_.placed(codec_.field_in_body(offset), code), words_);
    }
    copy_key(&entries_[entry + images + position * words_], image.data(), words_);
    entries_[entry + known_positions] |= std::uint64_t{is_known} << position;
  }
}

}  // namespace trawl::engine
