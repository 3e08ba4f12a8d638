#include "jobs/check/context.hpp"

#include <algorithm>

#include "engine/common/machine.hpp"
#include "jobs/check/safety.hpp"

namespace trawl {

Request CheckContext::request() const {
  Request request{.native = wants_native_code(session)};
  if (!options.no_reduce)
    request.reductions = options.shortest ? Reductions{.dead_values = true} : Reductions::all();
  request.reductions.edition = options.edition;
  // A swarm samples runs, and choosing ample sets would cost it most of its time.
  if (session.options().search.strategy == engine::Strategy::swarm) request.reductions.partial_order = false;
  // All threads may be in a long step at once, beside the store.
  const std::uint64_t chosen = session.options().search.memory;
  const std::uint64_t memory = chosen != 0 ? chosen : engine::default_memory(session.exchange());
  request.step_memory = std::min<std::size_t>(request.step_memory, memory / 8);
  return request;
}

bool CheckContext::allows_symmetry() const {
  // A swarm keeps few states, and would spend most of its time on representatives.
  return !options.no_reduce && !options.no_symmetry && options.edition >= 2 &&
         session.options().search.strategy != engine::Strategy::swarm;
}

PropertyResult CheckContext::spurious(std::string kind, std::string name) const {
  if (concrete == nullptr)
    return unconfirmed(std::move(kind), std::move(name), "it is no run of the full model");
  return {.kind = std::move(kind),
          .name = std::move(name),
          .reason = "the abstraction has a counterexample that the model cannot follow",
          .advice = {"Split the classes further, or leave the abstraction out."}};
}

void CheckContext::configure(engine::SearchOptions& search) const {
  if (options.shortest) search.scout = false;
  if (options.ignore_assertions) search.reactions[engine::Fault::assertion] = engine::Reaction::ignore;
  if (options.ignore_deadlock) search.reactions[engine::Fault::deadlock] = engine::Reaction::ignore;
}

}  // namespace trawl
