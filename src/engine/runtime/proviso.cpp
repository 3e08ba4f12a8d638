#include "engine/runtime/proviso.hpp"

#include "engine/net/routing.hpp"

namespace trawl::engine {

void Proviso::begin(IdRange slice, StateId stored) {
  first_ = slice.begin;
  stored_ = stored;
  partial_.assign(slice.size(), 0);
  leads_on_.assign(slice.size(), 0);
  for (WorkerNotes& notes : notes_) notes = {};
  deferred_.store(false, std::memory_order_relaxed);
}

void Proviso::note_reply(ByteView sources, bool deferred) {
  for (Unpacker in(sources); !in.done();) note_leads_on(in.get<StateId>());
  if (deferred) deferred_.store(true, std::memory_order_relaxed);
}

void Proviso::note_unchecked_successor(unsigned worker, int source_rank, StateId source, const KeyWord* key,
                                       std::size_t words) {
  if (source == not_ample) return;
  WorkerNotes& notes = notes_[worker];
  notes.unchecked.push_back({source_rank, source});
  notes.keys.insert(notes.keys.end(), key, key + words);
  if (source_rank != rank_) {
    notes.reply.deferred = true;
  } else if (!is_deferred()) {
    deferred_.store(true, std::memory_order_relaxed);
  }
}

std::uint64_t Proviso::bytes() const {
  std::uint64_t bytes = partial_.size() + leads_on_.size();
  for (unsigned worker = 0; worker < notes_.size(); ++worker) bytes += bytes_of(worker);
  return bytes;
}

Stop Proviso::settle(const Check& check) {
  WorkerNotes all = std::exchange(notes_.front(), {});
  for (WorkerNotes& notes : notes_) {
    all.unchecked.insert(all.unchecked.end(), notes.unchecked.begin(), notes.unchecked.end());
    all.keys.insert(all.keys.end(), notes.keys.begin(), notes.keys.end());
    notes = {};
  }
  const auto is_old = [&](std::size_t index) { all.unchecked[index].id = not_ample; };
  const Stop stop = all.keys.empty() ? Stop::none : check(all.keys, is_old);
  route_each<StateId>(
      exchange_, all.unchecked.size(),
      [&](std::size_t index, Outbox<StateId>& outbox) {
        const auto [rank, id] = all.unchecked[index];
        if (id != not_ample) outbox.send(static_cast<std::size_t>(rank), id);
      },
      [&](StateId source) { note_leads_on(source); });
  deferred_.store(false, std::memory_order_relaxed);
  return stop;
}

void Proviso::forget(std::span<const StateId> sources) {
  for (const StateId source : sources) partial_[source - first_] = 0;
}

void Proviso::take_incomplete(std::vector<StateId>& states) {
  for (std::size_t i = 0; i < partial_.size(); ++i)
    if (std::exchange(partial_[i], 0) > leads_on_[i]) states.push_back(first_ + i);
}

Expansion Proviso::expand(Scanner& scanner, StateView state,
                          const std::function<bool(const Edge&, StateView)>& visit) {
  bool any_new = false;
  const auto note = [&](std::uint32_t /*choice*/, const Edge& edge, StateView target) {
    any_new |= visit(edge, target);
  };
  const Expansion expansion = scanner.ample_edges(state, std::ref(note));
  if (expansion == Expansion::partial && !any_new) scanner.other_edges(state, std::ref(note));
  return expansion;
}

}  // namespace trawl::engine
