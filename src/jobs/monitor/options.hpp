#pragma once

#include <string>
#include <vector>

namespace trawl {

/// What `monitor` takes in every language.
struct MonitorOptions {
  /// The assertions or the contract; at least one.
  std::vector<std::string> rules;
  /// None, or "-", is standard input.
  std::vector<std::string> logs;
  bool follow = false;
  bool skip_bad = false;
};

}  // namespace trawl
