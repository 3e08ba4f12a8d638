// A set of keys as a decision diagram: a trie over their digits, in which equal subtrees are shared.
// Reachable states are very regular, so it takes a fraction of a byte for each (Holzmann and Puri 1999).
//
// Nodes never change. Adding sorted keys walks down along them, and makes new nodes on the way back, so its
// cost follows the new keys. Subtrees are added side by side. The nodes that are no longer reached stay until
// collect_garbage() copies the others.

#pragma once

#include <array>
#include <memory>

#include "engine/common/state_id.hpp"
#include "engine/folding/diagram_nodes.hpp"
#include "engine/folding/old_keys.hpp"

namespace trawl::engine {

/// With five bits a node's bitmap is one 32-bit word. The last digit of a key's word has only four.
struct KeyDigits {
  static constexpr unsigned bits = 5;
  static constexpr std::size_t per_word = 13;
  static constexpr std::size_t most = per_word * most_key_words;

  [[nodiscard]] static constexpr std::size_t word(std::size_t layer) { return layer / per_word; }
  [[nodiscard]] static constexpr unsigned shift(std::size_t layer) { return layer % per_word * bits; }
  [[nodiscard]] static std::uint32_t of(const KeyWord* key, std::size_t layer) {
    return key[word(layer)] >> shift(layer) & 31;
  }
};

class KeyDiagram final : public OldKeys {
 public:
  KeyDiagram(MemoryBudget& budget, unsigned threads);

  void add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) override;
  void finish_level() override { finished_root_ = root_; }
  void look_up(const KeyWord* keys, std::size_t count, std::size_t words, Seen* seen) const override;

  [[nodiscard]] std::uint64_t bytes() const noexcept { return nodes_->bytes(); }
  /// It has doubled since the last collection, so that one more costs no more than making the nodes did.
  [[nodiscard]] bool has_much_garbage() const noexcept;
  /// Needs room for the nodes that are in use. Throws StoreFailure, as add() does.
  void collect_garbage();

  /// Numbers the keys from 0 in their order, by counting the paths below each edge. Nothing may be added
  /// afterwards. False without memory.
  [[nodiscard]] bool number_keys();
  /// Writes each key's number, or no_state.
  void numbers_of(const KeyWord* keys, std::size_t count, std::size_t words, StateId* numbers) const;
  /// Quickest where neighbours in the list have neighbouring numbers.
  void keys_of(std::span<const StateId> numbers, std::size_t words, KeyWord* keys) const;

 private:
  class Union;

  void add_layers_for(const KeyWord* greatest, std::size_t words);
  /// If `wanted(i)`, calls `follow(i, edge)` for the edges on the way of key i, and `arrive(i, leaf, digit)`
  /// if it is held.
  template <class Wanted, class Follow, class Arrive>
  void descend(NodeRef root, const KeyWord* keys, std::size_t count, std::size_t words, Wanted wanted,
               Follow follow, Arrive arrive) const;
  [[nodiscard]] NodeRef copy(NodeRef node, std::size_t layer, DiagramNodes& to);
  std::uint64_t count_paths(NodeRef node, std::size_t layer);

  MemoryBudget& budget_;
  const unsigned threads_;
  std::unique_ptr<DiagramNodes> nodes_;
  std::size_t top_layer_ = 0;
  NodeRef root_ = 0;
  NodeRef finished_root_ = 0;
  std::uint64_t words_in_use_ = 0;  ///< after the last collection
  /// Beside a node's bitmap, the keys below it. Beside an edge, those below the node's earlier edges.
  Region paths_;
};

}  // namespace trawl::engine
