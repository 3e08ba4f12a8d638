#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/net/exchange.hpp"

namespace trawl::cli {

/// The processes that carry out one command line together. A launcher's variables alone do not tell: shells
/// pass them on, and the tasks of a farm each have a command of their own.
class Ranks {
 public:
  /// Starts MPI only if the command can use it. Throws InputError if the tasks should meet, and cannot.
  explicit Ranks(const std::vector<std::string>& words);

  [[nodiscard]] engine::Exchange& exchange() const { return joined_ && !is_farm_ ? *joined_ : *alone_; }
  /// Whether the command only prints a text, which another task does.
  [[nodiscard]] bool is_idle() const { return is_idle_; }

 private:
  std::unique_ptr<engine::Exchange> alone_ = engine::single_rank();
  std::unique_ptr<engine::Exchange> joined_;
  bool is_farm_ = false;
  bool is_idle_ = false;
};

}  // namespace trawl::cli
