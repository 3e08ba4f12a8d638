#pragma once

#include "lang/bpel/run/configuration.hpp"
#include "lang/bpel/values/domains.hpp"

namespace trawl::bpel {

/// One of the values that are tried for an inlet, as an element.
[[nodiscard]] std::string invented(const Inlet& inlet, Choices& choices, Effects& effects);

}  // namespace trawl::bpel
