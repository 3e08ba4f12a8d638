#pragma once

#include "jobs/common/session.hpp"
#include "model/abstraction/abstract_model.hpp"

namespace trawl::audit {

/// Collective. Explores the model, and gives every rank the same few states for each label. Throws the
/// engine::SearchResult of a search that does not finish.
[[nodiscard]] abstraction::Witnesses find_witnesses(Session& session, const Model& concrete,
                                                    const abstraction::Partition& partition,
                                                    std::size_t atoms);

}  // namespace trawl::audit
