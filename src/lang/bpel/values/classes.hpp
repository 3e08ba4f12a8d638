#pragma once

#include "lang/bpel/values/fields.hpp"

namespace trawl::bpel {

/// The values that are tried for a field.
struct Representatives {
  std::vector<std::string> values;
  std::optional<Place> sampled_for;  ///< a decision for which they are not known to be enough
};

/// For each field, values such that whatever the atoms can say of any values together, they say of some
/// combination of these. `instances` is how many of a process may run at once, and `has_snapshots` whether
/// compensation keeps old values.
[[nodiscard]] std::vector<Representatives> split_into_classes(const Fields& fields, std::size_t instances,
                                                              bool has_snapshots);

}  // namespace trawl::bpel
