#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "trawl/model.hpp"

namespace trawl {

/// The `-D NAME=VALUE` options. One that the model does not ask for is refused.
class Parameters {
 public:
  virtual ~Parameters() = default;
  /// `-D NAME` alone means 1. A value outside the range is refused.
  [[nodiscard]] virtual std::int64_t number(const std::string& name, std::int64_t by_default,
                                            std::int64_t least, std::int64_t most) = 0;
  [[nodiscard]] virtual std::string text(const std::string& name, const std::string& by_default) = 0;
};

/// A test of one state, which `--ltl`, `--invariant` and test purposes call by its name.
struct Condition {
  std::string name;
  std::function<bool(StateView)> holds;
};

struct Definition {
  std::shared_ptr<const Model> model;
  std::vector<Condition> conditions;
  /// Optional: turns a state into the one that stands for all that are symmetric to it. Symmetric states must
  /// have symmetric successors and meet the same conditions. Any thread may call it.
  std::function<void(std::span<std::byte>)> representative;
  /// Conditions that should hold in every state. `check` decides them by default, and `--property` picks one.
  std::vector<Condition> invariants = {};
};

/// A program's whole main(): trawl's commands, options and exit codes, for the model that `define` makes.
/// Every rank calls `define`, and must get the same model. Call it once, before any thread or MPI is started.
[[nodiscard]] int run_program(int argc, char** argv, const std::string& model_name,
                              std::function<Definition(Parameters&)> define);

}  // namespace trawl
