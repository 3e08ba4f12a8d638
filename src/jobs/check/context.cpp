#include "jobs/check/context.hpp"

#include <algorithm>

namespace trawl {

Request CheckContext::request() const {
  Request request{.native = wants_native_code(session)};
  if (!options.no_reduce)
    request.reductions = options.shortest ? Reductions{.dead_values = true} : Reductions::all();
  // All threads may be in a long step at once, beside the store.
  if (const std::uint64_t memory = session.options().search.memory; memory != 0)
    request.step_memory = std::min<std::size_t>(request.step_memory, memory / 8);
  return request;
}

void CheckContext::configure(engine::SearchOptions& search) const {
  if (options.shortest) search.scout = false;
  if (options.ignore_assertions) search.reactions[engine::Fault::assertion] = engine::Reaction::ignore;
  if (options.ignore_deadlock) search.reactions[engine::Fault::deadlock] = engine::Reaction::ignore;
}

}  // namespace trawl
