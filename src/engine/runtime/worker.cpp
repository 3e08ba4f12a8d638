#include "engine/runtime/worker.hpp"

#include <cassert>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/common/hash.hpp"

namespace trawl::engine {

Worker::Worker(unsigned index, const Model& model, const Exchange& exchange, StateRouter& router,
               unsigned hash_bits)
    : index_(index),
      rank_(exchange.rank()),
      ranks_(exchange.size()),
      hash_bits_(hash_bits),
      router_(router),
      stepper_(model.stepper()),
      scanner_(*stepper_),
      successors_(edge_capacity, std::size_t{64} << 10, [this](Successors&) { flush(); }),
      letters_for_(ranks_),
      stall_([this] {
        if (receive()) return backoff_.reset();
        const Clock::time_point start = Clock::now();
        backoff_.wait();
        time_stalled += Clock::now() - start;
      }) {}

void Worker::attach(Store* store) { handle_ = store != nullptr ? store->handle(index_) : nullptr; }

void Worker::expand(IdRange piece) {
  backoff_.reset();
  if (round_->kind == Round::Kind::initial) {
    current_ = Candidate::no_parent;
    stepper_->initial_states(successors_);
    return flush();
  }
  choose_sources(piece);
  last_source_ = no_state;
  for (std::span<const StateId> rest = sources_; !rest.empty(); rest = rest.subspan(states_.size())) {
    ids_ = rest.data();
    states_ = handle_->read(rest);
    expand_states();
    // The next read() takes the parents away.
    flush();
  }
}

void Worker::choose_sources(IdRange piece) {
  const Round& round = *round_;
  sources_.resize(piece.size());
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    sources_[i] = round.list != nullptr ? round.list[piece.begin + i] : piece.begin + i;
  }
  if (round.kind == Round::Kind::rest) {
    std::erase_if(sources_,
                  [&](StateId id) { return round.proviso[id - round.range.begin] != proviso::partial; });
  } else if (round.kind == Round::Kind::pass && round.pass->wanted) {
    std::erase_if(sources_, [&](StateId id) { return !round.pass->wanted(id); });
  }
}

void Worker::expand_states() {
  const Round& round = *round_;
  Stepper& stepper = *stepper_;
  const std::span<const StateView> states = states_;
  for (std::uint32_t i = 0; i < states.size(); ++i) {
    current_ = i;
    if (round.kind == Round::Kind::rest) {
      stepper.expand_rest(states[i], successors_);
    } else {
      const Expansion expansion = stepper.expand(states[i], successors_);
      tally.deadlock |= expansion == Expansion::deadlock;
      if (expansion == Expansion::partial) {
        // Without a proviso to keep, only the full expansion is safe.
        if (round.proviso == nullptr) {
          stepper.expand_rest(states[i], successors_);
        } else {
          round.proviso[ids_[i] - round.range.begin] |= proviso::partial;
        }
      }
    }
    note_origins();
    if (origins_known_ - hashes_known_ >= hash_stride) hash_edges();
  }
}

inline void Worker::note_origins() {
  const std::size_t end = successors_.size();
  const std::uint32_t origin = current_;
  std::size_t at = origins_known_;
  do {
    std::fill_n(origins_.data() + at, origin_stride, origin);
    at += origin_stride;
  } while (at < end);
  origins_known_ = end;
}

/// Hashing the latest edges between expansions starts the fetches of their slots a few at a time, and the
/// next expansions hide the wait.
[[gnu::flatten]] void Worker::hash_edges() {
  const PrefetchHint prefetch_hint = handle_->prefetch_hint();
  if (prefetch_hint.lines == nullptr && ranks_ == 1) return;
  const StateHasher hasher(hash_bits_);
  const std::span<const Edge> edges = successors_.edges();
  const std::byte* const bytes = successors_.cursor().bytes;
  const auto rank = static_cast<std::uint64_t>(rank_);
  const auto ranks = static_cast<std::uint64_t>(ranks_);
  std::array<std::uintptr_t, edge_capacity> slots;
  const std::size_t first = hashes_known_;
  for (std::size_t i = first; i < edges.size(); ++i) {
    const std::uint64_t hash = hasher({bytes + edges[i].offset, edges[i].size});
    hashes_[i] = hash;
    const std::uint64_t own = scale(hash, ranks) == rank ? ~std::uint64_t{0} : 0;
    slots[i] = reinterpret_cast<std::uintptr_t>(prefetch_hint.lines) +
               64 * (scale(within_rank(hash), prefetch_hint.count) & own);
  }
  // A prefetch that misses the TLB holds up what follows it. Only in a bare loop do several of them overlap.
  for (std::size_t i = first; i < edges.size(); ++i) prefetch_line(reinterpret_cast<const void*>(slots[i]));
  hashes_known_ = edges.size();
}

void Worker::flush() {
  assert(successors_.size() <= edge_capacity && "a buffer that is flushed does not grow");
  note_origins();
  if (!router_.halted()) {
    hash_edges();
    std::fill(hashes_.begin() + static_cast<std::ptrdiff_t>(hashes_known_),
              hashes_.begin() + static_cast<std::ptrdiff_t>(successors_.size()), 0);
    if (round_->kind == Round::Kind::pass) {
      collect_for_pass();
    } else {
      collect_for_storing();
    }
    if (ranks_ > 1) set_aside_foreign();
    deliver(outbound_, rank_);
    if (ranks_ > 1 && round_->kind != Round::Kind::initial) send_foreign();
  }
  successors_.clear();
  origins_known_ = hashes_known_ = 0;
}

void Worker::collect_for_storing() {
  const Round& round = *round_;
  const std::byte* const bytes = successors_.cursor().bytes;
  const std::span<const Edge> edges = successors_.edges();
  std::size_t count = 0;
  unsigned flags = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    flags |= edge.flags;
    if (edge.has_target()) [[likely]] {
      outbound_.states[count++] = {bytes + edge.offset, edge.size, origins_[i], hashes_[i]};
    }
  }
  outbound_.count = count;
  tally.transitions += count;
  tally.edge_flags |= flags;
  if ((tally.faults() & round.stopping) != 0) router_.halt(Stop::fault);

  payload_size_ = 0;
  if (round.kind != Round::Kind::level || round.proviso == nullptr) return;
  // An ample edge carries its source's position. The current source may yet turn out to be partial.
  payload_size_ = sizeof(std::uint64_t);
  payload_words_.resize(edge_capacity);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t parent = outbound_.states[i].parent;
    payload_words_[i] = ids_[parent] - round.range.begin;
    const bool ample = parent == current_ || round.proviso[payload_words_[i]] == proviso::partial;
    outbound_.payloads[i] = ample ? reinterpret_cast<const std::byte*>(&payload_words_[i]) : nullptr;
  }
}

void Worker::collect_for_pass() {
  const Pass& pass = *round_->pass;
  payload_size_ = pass.payload_size;
  const std::size_t words = Successors::padded(payload_size_) / sizeof(std::uint64_t);
  payload_words_.resize(edge_capacity * words + 1);
  std::size_t count = 0;
  for (std::size_t i = 0; i < successors_.size(); ++i) {
    const Edge& edge = successors_.edges()[i];
    const std::uint32_t parent = origins_[i];
    // By place in the piece and not by id, since a list may name a source twice.
    const auto source = static_cast<StateId>(ids_ + parent - sources_.data());
    choice_ = source == last_source_ ? choice_ + 1 : 0;
    last_source_ = source;
    if (!edge.has_target()) continue;
    auto* payload = reinterpret_cast<std::byte*>(payload_words_.data() + count * words);
    if (pass.depart &&
        !pass.depart(index_, {ids_[parent], states_[parent], choice_, edge, successors_}, payload)) {
      continue;
    }
    outbound_.states[count] = {successors_.target(edge).data(), edge.size, parent, hashes_[i]};
    outbound_.payloads[count++] = payload;
  }
  outbound_.count = pass.arrive ? count : 0;
}

void Worker::set_aside_foreign() {
  std::size_t own = 0;
  std::size_t foreign = 0;
  for (std::size_t i = 0, count = outbound_.count; i < count; ++i) {
    const Candidate state = outbound_.states[i];
    const std::byte* payload = payload_size_ != 0 ? outbound_.payloads[i] : nullptr;
    outbound_.states[own] = state;
    outbound_.payloads[own] = payload;
    foreign_[foreign] = {state, {payload, payload != nullptr ? payload_size_ : 0}};
    // On few ranks the owner is a toss-up, so no branch depends on it.
    const std::size_t mine = static_cast<int>(scale(state.hash, ranks_)) == rank_ ? 1 : 0;
    own += mine;
    foreign += 1 - mine;
  }
  outbound_.count = own;
  foreign_count_ = foreign;
}

void Worker::send_foreign() {
  // A counting sort by owner, so that each outbox is locked once.
  std::array<const RoutedState*, edge_capacity> kept;
  std::array<int, edge_capacity> owners;
  std::size_t kept_count = 0;
  std::size_t owner_count = 0;
  const bool storing = round_->kind != Round::Kind::pass;
  const auto owner_of = [&](const RoutedState* letter) {
    return static_cast<int>(scale(letter->state.hash, ranks_));
  };
  for (const RoutedState& letter : std::span(foreign_.data(), foreign_count_)) {
    if (storing && sent_.seen(letter.state) && letter.payload.empty()) continue;
    kept[kept_count++] = &letter;
    if (letters_for_[owner_of(&letter)]++ == 0) owners[owner_count++] = owner_of(&letter);
  }
  std::uint16_t start = 0;
  for (const int owner : std::span(owners.data(), owner_count))
    start += std::exchange(letters_for_[owner], start);
  std::array<const RoutedState*, edge_capacity> sorted;
  for (const RoutedState* letter : std::span(kept.data(), kept_count))
    sorted[letters_for_[owner_of(letter)]++] = letter;

  start = 0;
  for (const int owner : std::span(owners.data(), owner_count)) {
    const std::uint16_t end = std::exchange(letters_for_[owner], 0);
    router_.send(owner, {sorted.data() + start, sorted.data() + end}, spare_, stall_);
    start = end;
  }
}

bool Worker::receive() {
  bool any = false;
  while (const std::optional<int> from = router_.receive(arrived_)) {
    any = true;
    if (router_.halted()) continue;
    inbound_.count = 0;
    StateRouter::open(arrived_, [&](const Candidate& state, const std::byte* payload) {
      inbound_.states[inbound_.count] = state;
      inbound_.payloads[inbound_.count] = payload;
      if (++inbound_.count < edge_capacity) return;
      deliver(inbound_, *from);
      inbound_.count = 0;
    });
    deliver(inbound_, *from);
  }
  return any;
}

void Worker::deliver(const Batch& batch, int from) {
  if (batch.count == 0 || router_.halted()) return;
  const Round& round = *round_;
  const std::span<const Candidate> states(batch.states.data(), batch.count);
  std::array<StateId, largest_batch> ids;
  if (round.kind == Round::Kind::pass) {
    handle_->find(states, ids.data());
    for (std::size_t i = 0; i < batch.count; ++i) {
      if (ids[i] < round.stored) round.pass->arrive(index_, ids[i], batch.payloads[i]);
    }
    return;
  }
  if (!handle_->insert(states, ids.data())) return router_.halt(Stop::memory_limit);
  if (round.kind != Round::Kind::level || round.proviso == nullptr) return;
  for (std::size_t i = 0; i < batch.count; ++i) {
    if (batch.payloads[i] == nullptr || ids[i] < round.stored || ids[i] == no_state) continue;
    std::uint64_t position = 0;
    std::memcpy(&position, batch.payloads[i], sizeof position);
    if (from == rank_) {
      round.proviso[position] |= proviso::excused;
    } else {
      excuses.push_back({from, position});
    }
  }
}

}  // namespace trawl::engine
