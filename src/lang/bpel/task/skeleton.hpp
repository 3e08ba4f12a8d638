#pragma once

#include "lang/tropos/text/syntax.hpp"

namespace trawl::bpel {

/// A process for a task, with a placeholder for each subtask.
struct Skeleton {
  std::string process;
  std::string wsdl;
};

enum class Version : bool { first, second };

/// The process imports its WSDL from `wsdl_file`.
[[nodiscard]] Skeleton skeleton_of(const tropos::Requirements& model, tropos::ClassId task, Version version,
                                   const std::string& wsdl_file);

}  // namespace trawl::bpel
