#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/wrapper.hpp"

namespace trawl::engine {

/// The labels of an edge's events.
using Word = std::vector<std::string>;

/// What a LabelledModel writes in Edge::marks. The marks of one state's edges rise in the order of the edges.
struct EdgeMark {
  /// The edge's choice if `is_choice`. Otherwise the state has no edge without a target, and this only tells
  /// which edge comes before which.
  std::uint32_t order = 0;
  bool is_choice = false;
  bool fails_assertion = false;
  std::uint32_t word = 0;  ///< in LabelledModel::words(); 0 if the edge has no events

  static constexpr unsigned word_bits = 30;

  [[nodiscard]] constexpr std::uint64_t encode() const {
    return std::uint64_t{order} << 32 | std::uint64_t{is_choice} << 31 |
           std::uint64_t{fails_assertion} << word_bits | word;
  }
  [[nodiscard]] static constexpr EdgeMark decode(std::uint64_t marks) {
    return {static_cast<std::uint32_t>(marks >> 32), (marks >> 31 & 1) != 0, (marks >> word_bits & 1) != 0,
            static_cast<std::uint32_t>(marks) & ((1U << word_bits) - 1)};
  }
};

/// A model whose edges carry their order and their events in their marks. A search remembers marks with its
/// steps, so it can list labelled edges at the speed of a search, and without making the states' bytes. The
/// model that it wraps must expand states in full, and have no acceptance sets.
class LabelledModel final : public WrappingModel {
 public:
  explicit LabelledModel(std::shared_ptr<const Model> model);
  ~LabelledModel() override;

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override;
  [[nodiscard]] StateLayout layout() const override { return inner().layout(); }

  /// Those that this rank's steppers have met, by their numbers here. No stepper may be at work.
  [[nodiscard]] std::vector<Word> words() const;

  class WordTable;

 private:
  std::unique_ptr<WordTable> words_;
};

}  // namespace trawl::engine
