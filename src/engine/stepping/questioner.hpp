#pragma once

#include <cstdint>
#include <vector>

#include "engine/keys/key_codec.hpp"
#include "engine/stepping/key_edges.hpp"
#include "model/factored.hpp"

namespace trawl::engine {

/// Something that a FactoredStepper can say about a state.
struct Question {
  enum class Kind : std::uint8_t {
    steps,    ///< the edges of some of the actor's parts
    guards,   ///< which of those parts may have any
    vetoes,   ///< whether one of some actors vetoes this one; if so, the reply has one edge, to the state
              ///< itself
    ending,   ///< what happens where no actor has a step
    watcher,  ///< the watcher's moves
  };
  Kind kind = Kind::steps;
  std::uint32_t actor = 0;
  /// The parts, or the other actors.
  FactoredStepper::Parts range{0, 1};

  [[nodiscard]] std::uint32_t width() const { return range.end - range.begin; }
};

struct Reply {
  enum class Kind : std::uint8_t {
    edges,
    parts,
    deadlock,
    exceptional,  ///< the Stepper must expand this state, and any other that agrees on what was touched
    unsettled,    ///< it must expand this one, but the next time the reply may be another
  };
  /// A state with more edges in one reply is exceptional.
  static constexpr std::size_t most_edges = 256;

  Kind kind = Kind::edges;
  KeyEdges edges;
  std::vector<std::uint32_t> parts;
  std::vector<FieldId> touched;
};

/// Puts questions about keys to a FactoredStepper.
class Questioner {
 public:
  Questioner(FactoredStepper& stepper, const KeyCodec& codec);

  [[nodiscard]] FactoredStepper& stepper() const { return stepper_; }
  [[nodiscard]] const KeyCodec& codec() const { return codec_; }
  /// Lasts until the next call of any function.
  [[nodiscard]] StateView state_of(const KeyWord* key) { return unpacker_.unpack(key); }

  /// The reply lasts until the next call.
  [[nodiscard]] const Reply& ask_and_record(const Question& question, const KeyWord* key);
  /// Quicker, and without Reply::touched. A question about steps must cover all of the actor's parts.
  [[nodiscard]] const Reply& ask_directly(const Question& question, const KeyWord* key);

  /// Under symmetry, the values for whose lack a reply was unsettled. The Stepper shows only representatives,
  /// and so may never meet them.
  UnknownValues unknown;

 private:
  void ask(const Question& question, const KeyWord* key, bool recording);
  void pack_edges(StateView state, const KeyWord* key, bool recording);

  FactoredStepper& stepper_;
  const KeyCodec& codec_;
  KeyUnpacker unpacker_;
  Successors edges_;
  bool overflowed_ = false;
  TouchedBytes touched_;
  Reply reply_;
};

}  // namespace trawl::engine
