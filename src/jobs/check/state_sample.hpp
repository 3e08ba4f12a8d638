#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/passes/state_space.hpp"

namespace trawl {

/// What a variable or channel holds in the states of a sample.
struct VariableSpread {
  /// A value, and the least depth at which the sample has it.
  struct Extreme {
    std::int64_t value = 0;
    std::uint64_t depth = 0;
  };
  std::string name;
  std::uint64_t values = 0;
  std::optional<Extreme> least;  ///< these two for a number
  std::optional<Extreme> greatest;
  std::uint32_t most_messages = 0;
};

/// The steps that start with one statement, and lead from a state of the sample to the next level.
struct StatementYield {
  Statement statement;
  std::uint64_t steps = 0;
};

struct StateSample {
  std::uint64_t states = 0;
  /// Both have the largest first.
  std::vector<VariableSpread> variables;
  std::vector<StatementYield> statements;
};

struct SampleBounds {
  std::uint64_t read = 0;       ///< states of each rank, from which the sample is drawn
  std::uint64_t described = 0;  ///< about so many states of all ranks are in the sample
  std::uint64_t expanded = 0;   ///< and about so many of those are expanded again
  /// The sample is cut short then, and at an interrupt.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// Looking a state up may then mean reading all, so every step counts as leading to the next level.
  bool is_folded = false;
};

/// Collective. States are chosen by a hash of their bytes. So if no rank has more than `bounds.read`, the
/// sample is the same on every machine.
[[nodiscard]] StateSample sample_states(const Model& model, engine::StateSpace& space,
                                        const SampleBounds& bounds);

}  // namespace trawl
