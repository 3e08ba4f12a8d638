#include "engine/keys/key_codec.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/common/candidate.hpp"
#include "engine/common/lanes.hpp"

namespace trawl::engine {
namespace {

static_assert(std::endian::native == std::endian::little, "a word's first byte and half are its lowest");

unsigned bits_for_codes(std::size_t codes) {
  return codes <= 1 ? 0 : static_cast<unsigned>(std::bit_width(codes - 1));
}

std::size_t words_for_bits(std::size_t bits) { return std::max<std::size_t>(1, (bits + 63) / 64); }

}  // namespace

void UnknownValues::add(FieldId field, std::size_t value) {
  if (bytes.size() <= field) bytes.resize(field + 1);
  bytes[field].set(value);
}

void UnknownValues::add(const UnknownValues& other) {
  if (bytes.size() < other.bytes.size()) bytes.resize(other.bytes.size());
  for (std::size_t field = 0; field < other.bytes.size(); ++field) bytes[field] |= other.bytes[field];
  shapes.insert(other.shapes.begin(), other.shapes.end());
  unfit = unfit || other.unfit;
}

void UnknownValues::share(Exchange& exchange) {
  if (exchange.size() == 1) return;
  Bytes mine;
  Packer out(mine);
  out.put(unfit);
  out.put(shapes.size());
  for (const std::string& shape : shapes) out.put_bytes(std::as_bytes(std::span(shape)));
  for (FieldId field = 0; field < bytes.size(); ++field) {
    if (bytes[field].none()) continue;
    out.put(field);
    out.put(bytes[field]);
  }
  for (const Bytes& message : exchange.all_gather(mine)) {
    Unpacker in(message);
    UnknownValues theirs{.unfit = in.get<bool>()};
    for (auto left = in.get<std::size_t>(); left > 0; --left) {
      const ByteView shape = in.get_bytes();
      theirs.shapes.emplace(reinterpret_cast<const char*>(shape.data()), shape.size());
    }
    while (!in.done()) {
      theirs.bytes.resize(in.get<FieldId>() + 1);
      theirs.bytes.back() = in.get<std::bitset<256>>();
    }
    add(theirs);
  }
}

bool KeyDictionary::grows_into(const KeyDictionary& later) const {
  const auto begins = [](const auto& start, const auto& whole) {
    return start.size() <= whole.size() && std::equal(start.begin(), start.end(), whole.begin());
  };
  return suffix == later.suffix && begins(shapes, later.shapes) &&
         begins(fields_of_bits, later.fields_of_bits) && values.size() <= later.values.size() &&
         std::equal(values.begin(), values.end(), later.values.begin(), begins);
}

KeyCodec::KeyCodec(StateLayout layout) : layout_(std::move(layout)) { learn({}); }

KeyCodec::KeyCodec(StateLayout layout, const KeyDictionary& dictionary) : layout_(std::move(layout)) {
  layout_.suffix = dictionary.suffix;
  resize_fields(dictionary.values.size());
  for (const std::string& shape : dictionary.shapes) add_shape(shape);
  for (FieldId field = 1; field < dictionary.values.size(); ++field)
    for (const std::uint8_t value : dictionary.values[field]) add_value(field, value);
  for (const FieldId field : dictionary.fields_of_bits) add_bit(field);
  learn({});
}

KeyDictionary KeyCodec::dictionary() const {
  KeyDictionary learned{layout_.suffix, std::vector<std::string>(shapes_.size()), {{}}};
  for (const auto& [shape, code] : shapes_) learned.shapes[code] = shape;
  for (FieldId field = 1; field < fields_.size(); ++field)
    learned.values.emplace_back(&values_[256 * field], &values_[256 * field] + codes(field));
  for (const KeyBit bit : key_bits_) learned.fields_of_bits.push_back(bit.field);
  return learned;
}

std::vector<std::uint16_t> KeyCodec::bits_by_field(const KeyBuffer& leading) const {
  std::vector<std::uint16_t> lowest_first(key_bits_.size());
  std::iota(lowest_first.begin(), lowest_first.end(), 0);
  std::ranges::stable_sort(lowest_first, {}, [&](std::size_t bit) {
    return std::pair(leading[bit / 64] >> bit % 64 & 1, -int{key_bits_[bit].field});
  });
  std::vector<std::uint16_t> places(key_bits_.size());
  for (std::uint16_t place = 0; const std::uint16_t bit : lowest_first) places[bit] = place++;
  return places;
}

const std::string& KeyCodec::shape_of(StateView state) const {
  thread_local std::string shape;
  const auto size = static_cast<std::uint32_t>(state.size());
  shape.assign(reinterpret_cast<const char*>(&size), sizeof size);
  if (layout_.shape) layout_.shape(state, shape);
  return shape;
}

bool KeyCodec::pack(StateView state, KeyWord* key) const {
  if (state.size() < layout_.suffix || state.size() >= fields_.size()) return false;
  const auto shape = shapes_.find(shape_of(state));
  if (shape == shapes_.end()) return false;
  return with_key_words(words_, [&](auto words) {
    KeyBuffer sum;
    copy_key(sum.data(), placed(shape_field, shape->second), words);
    for (std::size_t offset = 0; offset < state.size(); ++offset) {
      const FieldId field = field_at(offset, state.size());
      const std::int32_t code = code_of(field, static_cast<std::uint8_t>(state[offset]));
      if (code < 0) return false;
      xor_keys(sum.data(), sum.data(), placed(field, code), words);
    }
    copy_key(key, sum.data(), words);
    return true;
  });
}

bool KeyCodec::pack_successor(StateView parent, const KeyWord* parent_key, StateView state,
                              KeyWord* key) const {
  const std::size_t size = state.size();
  if (size != parent.size()) return pack(state, key);
  return with_key_words(words_, [&](auto words) {
    KeyBuffer sum;
    copy_key(sum.data(), parent_key, words);
    std::int32_t any_unknown = 0;
    for (std::size_t block = 0; block < size; block += 64) {
      // One mask for many bytes leaves a single branch that is hard to predict.
      std::uint64_t changed = 0;
      const std::size_t length = std::min<std::size_t>(64, size - block);
      for (std::size_t at = 0; at < length; at += 16)
        changed |= differing_bytes(parent.data() + block + at, state.data() + block + at) << at;
      for (changed &= ~std::uint64_t{0} >> (64 - length); changed != 0; changed &= changed - 1) {
        const std::size_t offset = block + static_cast<std::size_t>(std::countr_zero(changed));
        const FieldId field = field_at(offset, size);
        const std::int32_t before = code_of(field, static_cast<std::uint8_t>(parent[offset]));
        const std::int32_t after = code_of(field, static_cast<std::uint8_t>(state[offset]));
        any_unknown |= after;
        xor_keys(sum.data(), sum.data(), placed(field, before ^ std::max(after, 0)), words);
      }
    }
    copy_key(key, sum.data(), words);
    return any_unknown >= 0;
  });
}

void KeyCodec::note_unknown(StateView state, UnknownValues& unknown) const {
  if (state.size() < layout_.suffix || state.size() > longest_state || unknown.shapes.size() > most_shapes) {
    unknown.unfit = true;
    return;
  }
  if (const std::string& shape = shape_of(state); !shapes_.contains(shape)) unknown.shapes.insert(shape);
  for (std::size_t offset = 0; offset < state.size(); ++offset) {
    const FieldId field = field_at(offset, state.size());
    const auto value = static_cast<std::uint8_t>(state[offset]);
    if (field >= fields_.size() || code_of(field, value) < 0) unknown.add(field, value);
  }
}

std::optional<std::size_t> KeyCodec::words_with(const UnknownValues& unknown) const {
  const std::size_t shapes = shapes_.size() + unknown.shapes.size();
  if (unknown.unfit || shapes > most_shapes) return std::nullopt;
  std::size_t total = bits_for_codes(shapes);
  for (FieldId field = 1; field < std::max(fields_.size(), unknown.bytes.size()); ++field) {
    total += bits_for_codes((field < fields_.size() ? codes(field) : 0) +
                            (field < unknown.bytes.size() ? unknown.bytes[field].count() : 0));
  }
  if (words_for_bits(total) > most_key_words) return std::nullopt;
  return words_for_bits(total);
}

void KeyCodec::learn(const UnknownValues& unknown) {
  assert(words_with(unknown) && "the values fit into a key");
  resize_fields(unknown.bytes.size());
  for (const std::string& shape : unknown.shapes) add_shape(shape);
  for (FieldId field = 0; field < fields_.size(); ++field) {
    if (field < unknown.bytes.size() && unknown.bytes[field].any()) {
      for (std::size_t value = 0; value < 256; ++value)
        if (unknown.bytes[field][value]) add_value(field, static_cast<std::uint8_t>(value));
    }
    while (bits(field) < bits_for_codes(codes(field))) add_bit(field);
  }
  words_ = words_for_bits(key_bits_.size());
  place_codes();
  ++version_;
}

void KeyCodec::resize_fields(std::size_t count) {
  fields_.resize(std::max({std::size_t{1}, fields_.size(), count}));
  codes_.resize(256 * fields_.size(), -1);
  values_.resize(256 * fields_.size());
}

void KeyCodec::add_shape(const std::string& shape) {
  shapes_.emplace(shape, fields_[shape_field].codes++);
  std::memcpy(&sizes_.emplace_back(), shape.data(), sizeof(std::uint32_t));
}

void KeyCodec::add_value(FieldId field, std::uint8_t value) {
  assert(codes_[256 * field + value] < 0 && "a value is learned once");
  values_[256 * field + fields_[field].codes] = value;
  codes_[256 * field + value] = static_cast<std::int16_t>(fields_[field].codes++);
}

void KeyCodec::add_bit(FieldId id) {
  Field& field = fields_[id];
  const auto free_bit = static_cast<std::uint32_t>(key_bits_.size());
  if (free_bit % 32 != 0 && key_bits_.back().field == id) {
    ++field.pieces.back().width;
  } else {
    field.pieces.push_back({.half = free_bit / 32, .shift = free_bit % 32, .width = 1, .first = field.bits});
  }
  key_bits_.push_back({static_cast<std::uint16_t>(id), static_cast<std::uint16_t>(1U << field.bits++)});
}

void KeyCodec::place_codes() {
  first_placed_.clear();
  placed_.clear();
  for (const Field& field : fields_) {
    first_placed_.push_back(static_cast<std::uint32_t>(placed_.size() / words_));
    for (KeyWord code = 0; code < KeyWord{1} << field.bits; ++code) {
      placed_.resize(placed_.size() + words_);
      KeyWord* const key = &placed_[placed_.size() - words_];
      for (const Piece& piece : field.pieces) {
        const KeyWord part = code >> piece.first & ((KeyWord{1} << piece.width) - 1);
        key[piece.half / 2] |= part << (piece.half % 2 * 32 + piece.shift);
      }
    }
  }
}

void KeyUnpacker::restart() {
  version_ = codec_.version();
  key_ = {};
  const std::size_t fields = codec_.fields_.size();
  codes_.assign(fields, 0);
  bytes_.resize(fields + Candidate::slack);
  with_suffix_.resize(bytes_.size());
  for (FieldId field = 0; field < fields; ++field) bytes_[field] = std::byte{codec_.value_of(field, 0)};
}

bool KeyUnpacker::knows_all_codes() const {
  for (FieldId field = 0; field < codes_.size(); ++field)
    if (codes_[field] != 0 && codes_[field] >= codec_.codes(field)) return false;
  return true;
}

StateView KeyUnpacker::unpack(const KeyWord* key) {
  if (version_ != codec_.version()) restart();
  std::uint16_t* const codes = codes_.data();
  std::byte* const bytes = bytes_.data();
  const std::uint8_t* const values = codec_.values_.data();
  for (std::size_t w = 0, words = codec_.words(); w < words; ++w) {
    const KeyCodec::KeyBit* const key_bits = codec_.key_bits_.data() + 64 * w;
    for (KeyWord changed = key[w] ^ key_[w]; changed != 0; changed &= changed - 1) {
      const auto [field, in_code] = key_bits[std::countr_zero(changed)];
      codes[field] ^= in_code;
      // The byte of the shape's field is never looked at.
      bytes[field] = std::byte{values[256 * field + codes[field] % 256]};
    }
    key_[w] = key[w];
  }
  const std::size_t size = codec_.sizes_[codes[shape_field]];
  const std::size_t suffix = codec_.layout_.suffix;
  if (suffix == 0) return {bytes + 1, size};
  std::memcpy(with_suffix_.data(), bytes + 1 + suffix, size - suffix);
  std::memcpy(with_suffix_.data() + size - suffix, bytes + 1, suffix);
  return {with_suffix_.data(), size};
}

}  // namespace trawl::engine
