#pragma once

#include <memory>

#include "model/abstraction/classes.hpp"

namespace trawl::abstraction {

/// The model, in which a step that takes a variable out of its declared range is a run-time error. Edges keep
/// their indices.
[[nodiscard]] std::unique_ptr<Model> guard_ranges(std::unique_ptr<Model> model,
                                                  std::shared_ptr<const Partition> partition);

}  // namespace trawl::abstraction
