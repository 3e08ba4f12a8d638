#pragma once

#include <cstdint>
#include <optional>

#include "jobs/common/inputs.hpp"
#include "jobs/common/languages.hpp"
#include "jobs/suite/observation.hpp"

namespace trawl {

struct ConformOptions {
  std::string implementation;
  std::string specification;
  /// How both are read; it has no paths.
  ModelOptions reading;
  suite::ObserveOptions observe;
  iolts::Relation relation = iolts::Relation::ioco;
  iolts::Compare compare = iolts::Compare::any;
  /// Only traces of at most so many labels, and an observation after them.
  std::optional<std::uint64_t> depth;
  /// An implementation that lacks an input is refused, and not completed.
  bool no_complete = false;

  [[nodiscard]] ModelOptions reading_of(const std::string& path) const {
    ModelOptions model = reading;
    model.read.paths = {path};
    const std::string& other = path == implementation ? specification : implementation;
    model.is_one_of_several = model.language == nullptr && language_of(other).is_preprocessed;
    return model;
  }
};

/// Collective. Decides whether the implementation conforms, prints what it finds, and returns the exit code.
[[nodiscard]] int run_conform(Session& session, const ConformOptions& options);

}  // namespace trawl
