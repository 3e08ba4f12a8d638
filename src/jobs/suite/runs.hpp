#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/lts/configurations.hpp"

namespace trawl::suite {

/// A run with a trace of so many steps, which must be one of the system's: the initial edge, and then the
/// choices. `matches` says which symbols a step may be, quiescence among them. If it can, the run goes on
/// silently to a configuration that `is_wanted_end`.
[[nodiscard]] std::vector<std::uint32_t> find_run(
    iolts::Configurations& graph, std::size_t steps,
    const std::function<bool(std::size_t step, iolts::Configurations::SymbolId)>& matches,
    const std::function<bool(iolts::Configurations::Id)>& is_wanted_end);

}  // namespace trawl::suite
