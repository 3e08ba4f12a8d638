// Symmetry on keys. What a piece of a FactoredSymmetry adds to the order of the members, and what it becomes
// at each position, depends on a few fields. So it is remembered like a step, in a table from `key & mask`,
// and a representative costs a lookup and an exclusive or for each piece, and a small sort.
//
// As in a StepMemory, entries stay right when the codec learns, since older keys have zeros in the new bits.

#pragma once

#include <array>
#include <vector>

#include "engine/stepping/key_edges.hpp"
#include "engine/stepping/step_memory.hpp"
#include "model/canonicaliser.hpp"

namespace trawl::engine {

/// One thread's.
class KeyCanonicaliser {
 public:
  /// Its tables are charged to `memory`. It must not outlive a change in the number of the codec's words.
  KeyCanonicaliser(Canonicaliser& canonicaliser, const KeyCodec& codec, StepMemory& memory);

  /// Replaces the targets of the edges from `first` on. Where a representative has no key, the source is left
  /// to the Stepper.
  void apply(KeyEdges& edges, std::size_t first, SourceBatch& batch);

 private:
  /// Edges are taken so many at a time, piece after piece, so that the sort runs in vectors.
  static constexpr std::size_t portion = 128;
  /// Where an entry starts in `entries_`.
  using Entry = std::uint32_t;
  /// The words of an entry. From `images` on it has a key for each position.
  enum Word : std::uint8_t { weight, member, known_positions, version, images };
  static constexpr std::size_t most_positions = 64;
  /// Stands for all pieces without a share. It knows no position.
  static constexpr Entry no_share = 1;

  struct Table {
    KeyMap entries;  ///< by masked key
    KeyBuffer mask{};
    std::array<Entry, portion> found{};
  };
  using Column = std::array<std::int64_t, portion>;

  void follow_codec();
  template <class Words>
  void look_up(std::size_t piece, const KeyWord* keys, std::size_t count, Words words);
  void sort_members();
  template <class Words>
  void permute(const KeyWord* keys, std::size_t count, Words words);
  /// False if the representative has no key.
  [[nodiscard]] bool apply_to_bytes(KeyWord* key, std::size_t edge);

  [[nodiscard]] Entry find_or_learn(std::size_t piece, const KeyWord* key);
  void write_images(Entry entry, StateView state, std::size_t piece);
  [[nodiscard]] StateView body_of(StateView state) const {
    return state.first(state.size() - codec_.suffix());
  }

  Canonicaliser& canonicaliser_;
  const FactoredSymmetry& symmetry_;
  const KeyCodec& codec_;
  const std::size_t words_;
  StepMemory& memory_;
  const std::vector<std::uint32_t> set_sizes_;
  std::uint64_t codec_version_ = ~std::uint64_t{0};
  KeyBuffer unmoved_{};  ///< the bits that no piece moves

  std::vector<Table> tables_;  ///< by piece
  std::vector<KeyWord> entries_;
  /// By member, and one more for shares without a member.
  std::vector<std::uint32_t> positions_in_set_;
  std::vector<Column> sums_;
  std::vector<Column> positions_;

  std::vector<KeyWord> permuted_;
  std::array<std::uint64_t, portion> is_known_{};
  KeyUnpacker unpacker_;
  State representative_;
};

}  // namespace trawl::engine
