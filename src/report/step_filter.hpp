#pragma once

#include <string>
#include <vector>

#include "model/replay.hpp"

namespace trawl {

/// The part of a run that the user wants to see. An empty list lets everything pass.
struct StepFilter {
  /// A name stands for its elements and fields too, and that of a local for the local of each process.
  std::vector<std::string> variables;
  /// `Node`, `Node(1)` or `1`.
  std::vector<std::string> processes;

  [[nodiscard]] bool is_empty() const { return variables.empty() && processes.empty(); }
  [[nodiscard]] bool shows_variable(std::string_view name) const;
  [[nodiscard]] bool shows_process(const Statement& statement) const;
  /// A step that fails is always shown.
  [[nodiscard]] bool shows(const Step& step) const;
};

}  // namespace trawl
