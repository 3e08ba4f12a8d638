#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "model/specification.hpp"

namespace trawl::audit {

/// A way to build a model with wrappers around it, for whatever takes a Specification to build from.
class Recipe final : public Specification {
 public:
  using Build = std::function<std::unique_ptr<Model>(Request)>;

  explicit Recipe(Build how) : build_(std::move(how)) {}
  [[nodiscard]] std::unique_ptr<Model> build(const Request& request) const override {
    // The wrappers tell processes and channels apart.
    Request own = request;
    own.symmetry = false;
    return build_(std::move(own));
  }

 private:
  Build build_;
};

}  // namespace trawl::audit
