// Most bytes of a state take only a few values. The codec keeps a dictionary of the values met at each
// position, and a key holds each byte's number in its dictionary, its *code*, in as few bits as that needs.
//
// When a dictionary outgrows its bits, the further bit goes to the free end of the key, where all older keys
// have a zero. So a key never changes its meaning, and a field's bits need not be neighbours.

#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/keys/key.hpp"
#include "engine/net/exchange.hpp"
#include "trawl/model.hpp"

namespace trawl::engine {

/// A byte's position, or the state's length and shape.
using FieldId = std::uint32_t;
inline constexpr FieldId shape_field = 0;

/// What states had that a KeyCodec lacks.
struct UnknownValues {
  std::vector<std::bitset<256>> bytes;  ///< by FieldId
  std::set<std::string> shapes;
  bool unfit = false;  ///< a state is too long to be packed

  [[nodiscard]] bool empty() const { return bytes.empty() && shapes.empty() && !unfit; }
  void add(FieldId field, std::size_t value);
  void add(const UnknownValues& other);
  /// Collective. Afterwards all ranks have the union.
  void share(Exchange& exchange);
};

/// All that a KeyCodec has learned. It is part of the stored format.
struct KeyDictionary {
  std::uint64_t suffix = 0;
  std::vector<std::string> shapes;                ///< by code
  std::vector<std::vector<std::uint8_t>> values;  ///< by field, and then by code
  std::vector<std::uint16_t> fields_of_bits;

  /// Whether each of its keys means the same state in `later`.
  [[nodiscard]] bool grows_into(const KeyDictionary& later) const;
};

/// Turns states into keys. Any thread may use the const functions while none calls learn().
class KeyCodec {
 public:
  static constexpr std::size_t longest_state = 4096;
  static constexpr std::size_t most_shapes = 4096;

  /// Neighbouring bits of a code. They lie within one half of a word, so that 32-bit lanes can work on them.
  struct Piece {
    std::uint32_t half;   ///< which 32 bits of the key, from the lowest
    std::uint32_t shift;  ///< within those
    std::uint32_t width;
    std::uint32_t first;  ///< the lowest of its bits in the code
  };

  explicit KeyCodec(StateLayout layout);
  /// Goes on from where another codec was. Without that one's StateLayout::shape it can only unpack.
  KeyCodec(StateLayout layout, const KeyDictionary& dictionary);

  [[nodiscard]] KeyDictionary dictionary() const;
  /// For a KeyOrder that puts the fields in the order of their bytes, with the `leading` bits before all
  /// others.
  [[nodiscard]] std::vector<std::uint16_t> bits_by_field(const KeyBuffer& leading) const;

  [[nodiscard]] std::size_t words() const noexcept { return words_; }
  /// The bytes of a key that may be other than zero.
  [[nodiscard]] std::size_t key_bytes() const noexcept {
    return std::max<std::size_t>(1, (key_bits_.size() + 7) / 8);
  }
  [[nodiscard]] std::size_t field_count() const noexcept { return fields_.size(); }
  /// Changes whenever values are learned.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }

  /// False if the state has an unknown value.
  [[nodiscard]] bool pack(StateView state, KeyWord* key) const;
  /// The same, but quicker for a successor of `parent`. Both states need Candidate::slack.
  [[nodiscard]] bool pack_successor(StateView parent, const KeyWord* parent_key, StateView state,
                                    KeyWord* key) const;

  void note_unknown(StateView state, UnknownValues& unknown) const;
  /// What words() would be after learn(). Nothing if the values do not fit into a key.
  [[nodiscard]] std::optional<std::size_t> words_with(const UnknownValues& unknown) const;
  /// Equal codecs that learn equal values stay equal.
  void learn(const UnknownValues& unknown);

  [[nodiscard]] std::size_t suffix() const noexcept { return layout_.suffix; }
  [[nodiscard]] FieldId field_at(std::size_t offset, std::size_t state_size) const noexcept {
    const std::size_t body = state_size - layout_.suffix;
    return static_cast<FieldId>(1 + (offset < body ? layout_.suffix + offset : offset - body));
  }
  /// For a byte that comes before the suffix.
  [[nodiscard]] FieldId field_in_body(std::size_t offset) const noexcept {
    return field_at(offset, offset + 1 + layout_.suffix);
  }
  [[nodiscard]] std::span<const Piece> pieces(FieldId field) const { return fields_[field].pieces; }
  [[nodiscard]] unsigned bits(FieldId field) const { return fields_[field].bits; }
  /// The codes of a field are those below this number.
  [[nodiscard]] std::uint32_t codes(FieldId field) const { return fields_[field].codes; }
  [[nodiscard]] std::uint8_t value_of(FieldId field, std::uint32_t code) const {
    return values_[256 * field + code];
  }
  /// Negative if the value is unknown.
  [[nodiscard]] std::int32_t code_of(FieldId field, std::uint8_t value) const {
    return codes_[256 * field + value];
  }
  /// The key that has this code in this field, and zero elsewhere.
  [[nodiscard]] const KeyWord* placed(FieldId field, std::uint32_t code) const {
    return &placed_[(first_placed_[field] + code) * words_];
  }
  /// Sets the bits of the field, if the codec has it yet.
  void add_bits_of(FieldId field, KeyBuffer& mask) const {
    if (field >= fields_.size()) return;
    for (std::size_t w = 0; w < words_; ++w) mask[w] |= placed(field, (1U << bits(field)) - 1)[w];
  }

 private:
  friend class KeyUnpacker;

  struct Field {
    std::uint32_t codes = 0;
    unsigned bits = 0;
    std::vector<Piece> pieces;
  };
  struct KeyBit {
    std::uint16_t field;
    std::uint16_t in_code;  ///< as a mask
  };

  [[nodiscard]] const std::string& shape_of(StateView state) const;
  void add_shape(const std::string& shape);
  void add_value(FieldId field, std::uint8_t value);
  void add_bit(FieldId id);
  void resize_fields(std::size_t count);
  void place_codes();

  StateLayout layout_;
  std::size_t words_ = 1;
  std::uint64_t version_ = 0;
  std::vector<Field> fields_;
  std::vector<KeyBit> key_bits_;
  std::unordered_map<std::string, std::uint32_t> shapes_;
  std::vector<std::uint32_t> sizes_;  ///< by the code of a shape
  // 256 entries for each field.
  std::vector<std::int16_t> codes_;
  std::vector<std::uint8_t> values_;
  std::vector<std::uint32_t> first_placed_;  ///< by field
  std::vector<KeyWord> placed_;
};

/// One thread's way from keys back to states. It starts from the key before, which mostly differs in few
/// bits.
class KeyUnpacker {
 public:
  explicit KeyUnpacker(const KeyCodec& codec) : codec_(codec) {}

  /// The state lasts until the next call, and has Candidate::slack.
  [[nodiscard]] StateView unpack(const KeyWord* key);
  /// Whether each code of the last key has been given to a value.
  [[nodiscard]] bool knows_all_codes() const;

 private:
  void restart();

  const KeyCodec& codec_;
  std::uint64_t version_ = ~std::uint64_t{0};
  KeyBuffer key_{};
  std::vector<std::uint16_t> codes_;  ///< by field
  State bytes_;                       ///< by field
  State with_suffix_;
};

}  // namespace trawl::engine
