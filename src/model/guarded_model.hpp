#pragma once

#include <memory>

#include "trawl/model.hpp"

namespace trawl {

/// For a model that a user has written in C++. Where Stepper::expand() throws a std::exception, the edges so
/// far stand, and one more has edge_flag::error and tells what was thrown. So the exception gets a trace.
[[nodiscard]] std::shared_ptr<const Model> with_exceptions_as_errors(std::shared_ptr<const Model> model);

}  // namespace trawl
