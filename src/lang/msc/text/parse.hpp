#pragma once

#include "lang/msc/chart.hpp"
#include "model/specification.hpp"

namespace trawl::msc {

/// The assertions of these files. A `bind` block outside one belongs to the last, unless it names another.
/// Throws InputError.
[[nodiscard]] std::vector<Chart> parse(const std::vector<Sources::File>& files);
/// The same from disk.
[[nodiscard]] std::vector<Chart> read_charts(const std::vector<std::string>& paths);

/// For the extensions of assertions and scenarios, which are no models.
[[nodiscard]] const Language& language();

}  // namespace trawl::msc
