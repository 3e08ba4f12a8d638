// A step of one process reads and writes a few bytes of the state, so it does the same to all states that
// agree on those bytes. A model that can take its steps apart, and tell which bytes each part touched, lets a
// search remember the parts and never make most successors' bytes. The idea is that of the transition groups
// and local caches of LTSmin (Blom, van de Pol and Weber 2010), with the bytes recorded at run time.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/canonicaliser.hpp"
#include "model/column_program.hpp"
#include "trawl/model.hpp"

namespace trawl {

/// A set of offsets in a state.
class TouchedBytes {
 public:
  void add(std::size_t offset, std::size_t size) {
    if (is_in_.size() < offset + size) is_in_.resize(offset + size);
    for (std::size_t at = offset; at < offset + size; ++at) {
      if (is_in_[at] == 0) offsets_.push_back(static_cast<std::uint32_t>(at));
      is_in_[at] = 1;
    }
  }
  void clear() noexcept {
    for (const std::uint32_t at : offsets_) is_in_[at] = 0;
    offsets_.clear();
  }
  [[nodiscard]] std::span<const std::uint32_t> offsets() const noexcept { return offsets_; }

 private:
  std::vector<std::uint8_t> is_in_;
  std::vector<std::uint32_t> offsets_;
};

/// A Stepper's expansion, taken apart. The edges of a state are put together as follows, in any order.
///
/// 1. If there are ample sets, take the last actor that may be ample, that nobody vetoes, and that has steps.
/// 2. Otherwise take the steps of all actors, and if there are none, the ending.
/// 3. If there is a watcher, combine each of those edges with each of its moves. A move changes only bytes
///    that no step touches, and adds its marks.
/// 4. If there is a symmetry, replace each target, but for its StateLayout::suffix, by its representative.
///
/// If a step or move has a flag other than `timeout` and `stutter`, the Stepper must expand that state.
class FactoredStepper {
 public:
  enum class Ample : std::uint8_t {
    never,
    partial,   ///< an ample set is an Expansion::partial
    complete,  ///< it is all that the state has
  };
  /// The one or two bytes that say where an actor stands.
  struct Control {
    std::uint32_t offset;
    std::uint32_t size;
  };
  struct Rules {
    Ample ample = Ample::never;
    bool has_watcher = false;
    /// For weak fairness. An edge has the mark `actor_shift + a` if actor a takes part in it, or initiates no
    /// edge of the state, as far as these marks are in `actor_marks`.
    unsigned actor_shift = 0;
    std::uint64_t actor_marks = 0;
    /// Stepper::expand() gives exactly the steps of each actor in turn, part by part, or else the ending.
    /// Their events depend only on the bytes that they touch.
    bool keeps_order = false;
    /// In an ample set, an edge has this mark, and of `actor_marks` only those of the actors that take part.
    std::uint64_t ample_mark = 0;
    /// If there is one, it can be factored.
    Canonicaliser* symmetry = nullptr;
    /// Stepper::may_recur() depends on these bytes and on the StateLayout::suffix alone.
    Control watcher_control{0, 0};
  };
  struct Parts {
    std::uint32_t begin;
    std::uint32_t end;
  };

  virtual ~FactoredStepper() = default;

  [[nodiscard]] virtual Rules rules() const = 0;
  /// Whether steps that are not recorded run as native code, and so cost far less than recorded ones.
  [[nodiscard]] virtual bool is_native() = 0;
  /// By actor. It is the same for all states of one length and StateLayout::shape.
  [[nodiscard]] virtual std::vector<Control> controls(StateView state) = 0;

  // These depend only on the shape and on where the actor stands.

  /// The actor's steps fall into so many parts. None means that it never moves by itself from here.
  [[nodiscard]] virtual std::uint32_t parts(StateView state, std::uint32_t actor) = 0;
  [[nodiscard]] virtual bool may_be_ample(StateView state, std::uint32_t actor) = 0;
  /// Nothing if the steps of this part are too complicated.
  [[nodiscard]] virtual std::optional<ColumnProgram> as_columns(StateView state, std::uint32_t actor,
                                                                std::uint32_t part) = 0;

  /// Until it is called with null, the functions below and Stepper::evaluate() add to `touched` each byte
  /// that they read or write, even if its value stays. What the shape decides need not be added.
  virtual void record_into(TouchedBytes* touched) = 0;

  /// Without `parts`, all of them.
  virtual void steps(StateView state, std::uint32_t actor, std::optional<Parts> parts, Successors& out) = 0;
  /// False only if the part has no step. It touches less than steps() does.
  [[nodiscard]] virtual bool may_step(StateView state, std::uint32_t actor, std::uint32_t part) = 0;
  /// Whether `other`, which may be the actor itself, keeps an actor that may be ample from being so.
  [[nodiscard]] virtual bool vetoes(StateView state, std::uint32_t actor, std::uint32_t other) = 0;
  /// For a state in which no actor has a step: as Stepper::expand(), but without the watcher.
  virtual Expansion ending(StateView state, Successors& out) = 0;
  virtual void watcher_moves(StateView state, Successors& out) = 0;
};

}  // namespace trawl
