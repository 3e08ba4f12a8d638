#include "engine/runtime/edge_sinks.hpp"

#include <cstring>

namespace trawl::engine {

void StoringSink::depart(const FreshEdges& expanded, TargetBatch& out) {
  const std::span<const Edge> edges = expanded.buffer.edges();
  std::size_t count = 0;
  unsigned flags = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    flags |= edge.flags;
    if (edge.has_target()) [[likely]] {
      out.states[count++] = {expanded.buffer.target(edge).data(), edge.size, expanded.origins[i],
                             expanded.hashes[i]};
    }
  }
  out.count = count;
  context_.tally.transitions += count;
  context_.tally.edge_flags |= flags;
  context_.halt_at_stopping_fault();

  const Proviso* const proviso = context_.round->asking_proviso();
  out.payload_size = proviso != nullptr ? sizeof(StateId) : 0;
  for (std::size_t i = 0; proviso != nullptr && i < count; ++i) {
    const std::uint32_t parent = out.states[i].parent;
    sources_[i] = expanded.ids[parent];
    const bool may_be_ample = parent == expanded.unfinished || proviso->is_partial(sources_[i]);
    out.payloads[i] = may_be_ample ? reinterpret_cast<const std::byte*>(&sources_[i]) : nullptr;
  }
}

void StoringSink::arrive(const TargetBatch& targets, int from) {
  std::array<StateId, edges_per_flush> ids;
  if (!store_.insert({targets.states.data(), targets.count}, ids.data()))
    return context_.router.halt(Stop::memory_limit);
  Proviso* const proviso = context_.round->proviso;
  for (std::size_t i = 0; targets.payload_size != 0 && i < targets.count; ++i) {
    if (targets.payloads[i] == nullptr) continue;
    StateId source = 0;
    std::memcpy(&source, targets.payloads[i], sizeof source);
    proviso->note_successor(context_.index, from, source, ids[i]);
  }
}

void PassSink::depart(const FreshEdges& expanded, TargetBatch& out) {
  const Pass& pass = *context_.round->pass;
  out.payload_size = pass.payload_size;
  const std::size_t words = Successors::padded(pass.payload_size) / sizeof(std::uint64_t);
  payload_words_.resize(edges_per_flush * words + 1);
  std::size_t count = 0;
  for (std::size_t i = 0; i < expanded.buffer.size(); ++i) {
    const Edge& edge = expanded.buffer.edges()[i];
    const std::uint32_t parent = expanded.origins[i];
    // By count and not by id, since a list may name a source twice.
    const std::uint64_t source = expanded.sources_before + parent;
    choice_ = source == last_source_ ? choice_ + 1 : 0;
    last_source_ = source;
    if (!edge.has_target()) continue;
    auto* payload = reinterpret_cast<std::byte*>(payload_words_.data() + count * words);
    const Departure departure{expanded.ids[parent], expanded.states[parent], choice_, edge, expanded.buffer};
    if (pass.depart && !pass.depart(context_.index, departure, payload)) continue;
    out.states[count] = {expanded.buffer.target(edge).data(), edge.size, parent, expanded.hashes[i]};
    out.payloads[count++] = payload;
  }
  out.count = pass.arrive ? count : 0;
}

void PassSink::arrive(const TargetBatch& targets, int /*from*/) {
  const Round& round = *context_.round;
  std::array<StateId, edges_per_flush> ids;
  store_.find({targets.states.data(), targets.count}, ids.data());
  for (std::size_t i = 0; i < targets.count; ++i)
    if (ids[i] < round.stored) round.pass->arrive(context_.index, ids[i], targets.payloads[i]);
}

}  // namespace trawl::engine
