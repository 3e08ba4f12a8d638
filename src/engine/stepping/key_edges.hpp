#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/keys/key_codec.hpp"
#include "trawl/successors.hpp"

namespace trawl::engine {

/// Enough keys to spread the cost of turning to each actor, and few enough that their edges stay in the
/// cache.
inline constexpr std::size_t most_sources = 512;
/// The position of a key among those that are expanded together.
using SourceIndex = std::uint16_t;

/// What a search for cycles needs to know of an edge.
struct EdgeLabel {
  std::uint64_t marks = 0;
  std::uint64_t actors = 0;
  std::uint64_t initiator = 0;  ///< as an actor_bit(); 0 if nothing moves

  [[nodiscard]] static EdgeLabel of(const Edge& edge) {
    return {edge.marks, edge.actors, (edge.flags & edge_flag::stutter) != 0 ? 0 : actor_bit(edge.initiator)};
  }
};

/// Edges between keys, in no particular order, as columns. The vectors may be longer than `count`.
struct KeyEdges {
  std::size_t words = 1;
  bool labelled = false;  ///< whether `labels` is filled in
  std::size_t count = 0;
  std::vector<KeyWord> targets;
  std::vector<SourceIndex> sources;
  std::vector<EdgeLabel> labels;

  void reset(std::size_t key_words, bool with_labels) {
    words = key_words;
    labelled = with_labels;
    count = 0;
  }

  /// What a batch should stay within. Its buffers are charged to no budget, and a thread has only a small
  /// reserve for them.
  [[nodiscard]] std::size_t most_edges() const {
    constexpr std::size_t most_bytes = 256 << 10;
    return most_bytes / (words * sizeof(KeyWord) + sizeof(SourceIndex) + (labelled ? sizeof(EdgeLabel) : 0));
  }
  /// Whoever finds it so, or would make it so, leaves the sources in hand to the Stepper.
  [[nodiscard]] bool would_overflow(std::size_t more) const { return count + more > most_edges(); }

  /// Loops without branches write one edge more than they keep, so there is room for that too.
  void make_room(std::size_t more) {
    const std::size_t needed = count + more + 1;
    if (targets.size() < needed * words) targets.resize(needed * words);
    if (sources.size() < needed) sources.resize(needed);
    if (labelled && labels.size() < needed) labels.resize(needed);
  }

  [[nodiscard]] KeyWord* target(std::size_t edge) { return targets.data() + edge * words; }
  [[nodiscard]] const KeyWord* target(std::size_t edge) const { return targets.data() + edge * words; }

  void add(const KeyWord* key, SourceIndex source, const EdgeLabel& label) {
    make_room(1);
    copy_key(target(count), key, words);
    sources[count] = source;
    if (labelled) labels[count] = label;
    ++count;
  }

  /// From the edge `first` on, drops those whose source has a byte other than zero in `dropped`.
  void drop_sources(std::size_t first, const std::array<std::uint8_t, most_sources>& dropped) {
    std::size_t kept = first;
    for (std::size_t edge = first; edge < count; ++edge) {
      copy_key(target(kept), target(edge), words);
      if (labelled) labels[kept] = labels[edge];
      sources[kept] = sources[edge];
      kept += dropped[sources[edge]] == 0 ? 1 : 0;
    }
    count = kept;
  }
};

/// Some of the keys that are expanded together.
struct SourceList {
  std::array<SourceIndex, most_sources + 1> members;
  std::size_t count = 0;

  [[nodiscard]] const SourceIndex* begin() const { return members.data(); }
  [[nodiscard]] const SourceIndex* end() const { return members.data() + count; }

  template <class Keep>
  void keep_if(Keep keep) {
    std::size_t kept = 0;
    for (std::size_t k = 0, end = count; k < end; ++k) {
      const SourceIndex source = members[k];
      members[kept] = source;
      kept += keep(source) ? 1 : 0;
    }
    count = kept;
  }
};

/// Keys that are expanded together, and what is found out about them beside their edges.
struct SourceBatch {
  const KeyWord* keys = nullptr;
  /// Not zero for a state that is left to the model's Stepper.
  std::array<std::uint8_t, most_sources> exceptional{};
  bool any_exceptional = false;
  /// Not zero for a state whose edges are an ample subset, or may yet turn out to be.
  std::array<std::uint8_t, most_sources> partial{};
  bool deadlock = false;
  bool overflowed = false;  ///< it had too many edges

  /// The keys again, as a column for each 32 bits.
  struct alignas(32) Half {
    std::array<std::uint32_t, most_sources> bits;
  };
  std::vector<Half> halves;

  void load_halves(std::size_t count, std::size_t words);
  /// Writes the codes of the fields, side by side, for the sources [begin, end) and perhaps their neighbours.
  /// Returns the bits that they take.
  unsigned join_codes(const KeyCodec& codec, std::span<const FieldId> fields, std::size_t begin,
                      std::size_t end, std::uint32_t* codes) const;

  void leave_to_stepper(SourceIndex source) {
    exceptional[source] = 1;
    any_exceptional = true;
  }
  void overflow_with(SourceIndex source) {
    leave_to_stepper(source);
    overflowed = true;
  }
};

/// Which edges of a state are wanted.
enum class EdgeChoice : std::uint8_t {
  ample,  ///< those of Stepper::expand()
  rest,   ///< those of Stepper::expand_rest()
  all,
};

}  // namespace trawl::engine
