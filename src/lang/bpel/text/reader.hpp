#pragma once

#include "lang/bpel/text/definitions.hpp"

namespace trawl::bpel {

/// The processes among some files, and what the other files define.
struct Project {
  /// Throws InputError.
  explicit Project(std::span<const Sources::File> files);

  Definitions definitions;
  std::vector<Process> processes;
};

}  // namespace trawl::bpel
