#pragma once

#include <string>
#include <vector>

#include "jobs/log/options.hpp"

namespace trawl {

/// What `monitor` takes in every language.
struct MonitorOptions {
  /// The assertions, the contract or the model; at least one.
  std::vector<std::string> rules;
  /// None, or "-", is standard input.
  std::vector<std::string> logs;
  bool follow = false;
  bool skip_bad = false;
  bool require_finished = false;
  logs::LogOptions log;
};

}  // namespace trawl
