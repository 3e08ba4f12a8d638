#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/specification.hpp"

namespace trawl {

/// A counterexample as SPIN's pan writes it: a line `DEPTH:PID:TRANSITION` for each statement.
struct SpinTrail {
  struct Entry {
    std::uint32_t pid = 0;         ///< with a claim, that is 0 and the processes count from 1
    std::uint32_t transition = 0;  ///< SPIN's number for the statement
    std::uint32_t line = 0;        ///< in the trail's file
  };
  std::vector<Entry> entries;
  /// The index of the entry where the cycle starts.
  std::optional<std::size_t> loop;
  /// SPIN's number for the claim that ran beside the model.
  std::optional<std::uint32_t> claim;
  /// An entry may stand for several statements.
  bool is_merged = false;

  /// Throws InputError, which names `file`.
  [[nodiscard]] static SpinTrail parse(std::string_view text, const std::string& file);
  [[nodiscard]] std::string to_text() const;
};

/// For a Model without reductions whose runs SPIN can follow. Only SPIN knows its numbers for statements, so
/// these functions call it. They throw std::runtime_error if it is missing, and InputError if it refuses the
/// model.
class TrailTranslator {
 public:
  virtual ~TrailTranslator() = default;

  /// `property` is the one that the run violates. Throws TraceMismatch.
  [[nodiscard]] virtual SpinTrail trail_of(const Path& path, const std::string& property,
                                           const Sources& sources) const = 0;
  /// The name of the `ltl` block or never claim that the trail is for. Empty if it is none of the model's.
  [[nodiscard]] virtual std::string claim_of(const SpinTrail& trail, const Sources& sources) const = 0;
  /// Throws TraceMismatch.
  [[nodiscard]] virtual Path path_of(const SpinTrail& trail, const Sources& sources) const = 0;
  /// Throws as the others would.
  virtual void require_spin(const Sources& sources) const = 0;
};

}  // namespace trawl
