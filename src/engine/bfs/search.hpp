#pragma once

#include "engine/common/machine.hpp"
#include "engine/common/options.hpp"
#include "engine/net/exchange.hpp"

namespace trawl::engine {

/// Explores the model. All ranks call it together, with equal models and options. An InputError comes on all
/// ranks. After any other exception on one of several ranks, that rank must call Exchange::abort().
[[nodiscard]] SearchResult search(const Model& model, Exchange& exchange, const SearchOptions& options);

}  // namespace trawl::engine
