#include "engine/runtime/byte_expander.hpp"

#include <cassert>
#include <cstring>

#include "base/prefetch.hpp"

namespace trawl::engine {
namespace {

/// Between ranks, it is followed by the state and by its payload, each padded.
struct RecordHeader {
  std::uint64_t hash;
  std::uint32_t size;
  std::uint32_t payload_size;

  [[nodiscard]] std::size_t payload_offset() const { return sizeof(RecordHeader) + Successors::padded(size); }
  [[nodiscard]] std::size_t length() const { return payload_offset() + Successors::padded(payload_size); }
};

}  // namespace

ByteExpander::ByteExpander(WorkerContext& context, Stepper& stepper, Store::Handle& store,
                           const Partition& partition)
    : context_(context),
      stepper_(stepper),
      store_(store),
      partition_(partition),
      storing_sink_(context, store),
      pass_sink_(context, store),
      successors_(edges_per_flush, std::size_t{64} << 10, [this](Successors&) { flush(); }) {}

EdgeSink& ByteExpander::sink() {
  return context_.round->stores() ? static_cast<EdgeSink&>(storing_sink_) : pass_sink_;
}

void ByteExpander::expand_initial() {
  current_ = Candidate::no_parent;
  stepper_.initial_states(successors_);
  flush();
}

void ByteExpander::expand(std::span<const StateId> sources) {
  for (; !sources.empty(); sources = sources.subspan(states_.size())) {
    ids_ = sources.data();
    states_ = store_.read(sources);
    expand_states();
    // The next read() takes the parents away.
    flush();
    sources_before_ += states_.size();
  }
}

void ByteExpander::expand_states() {
  const bool only_rest = context_.round->kind == Round::Kind::rest;
  Proviso* const proviso = context_.round->asking_proviso();
  Stepper& stepper = stepper_;
  const std::span<const StateView> states = states_;
  for (std::uint32_t i = 0; i < states.size(); ++i) {
    current_ = i;
    const Expansion expansion = only_rest ? Expansion::partial : stepper.expand(states[i], successors_);
    context_.tally.deadlock |= expansion == Expansion::deadlock;
    if (expansion == Expansion::partial && proviso != nullptr) {
      proviso->note_partial(ids_[i]);
    } else if (expansion == Expansion::partial) {
      stepper.expand_rest(states[i], successors_);
    }
    note_origins();
    if (origins_known_ - hashes_known_ >= edges_per_hashing) hash_edges();
  }
}

inline void ByteExpander::note_origins() {
  const std::size_t end = successors_.size();
  const std::uint32_t origin = current_;
  std::size_t at = origins_known_;
  do {
    std::fill_n(origins_.data() + at, origins_per_write, origin);
    at += origins_per_write;
  } while (at < end);
  origins_known_ = end;
}

/// Hashing the latest edges between expansions starts the fetches of their slots a few at a time, and the
/// next expansions hide the wait.
[[gnu::flatten]] void ByteExpander::hash_edges() {
  const PrefetchHint hint = store_.prefetch_hint();
  if (hint.lines == nullptr && context_.ranks == 1) return;
  const Partition& partition = partition_;
  const std::span<const Edge> edges = successors_.edges();
  const std::byte* const bytes = successors_.cursor().bytes;
  const int rank = context_.rank;
  std::array<std::uintptr_t, edges_per_flush> slots;
  const std::size_t first = hashes_known_;
  for (std::size_t i = first; i < edges.size(); ++i) {
    const std::uint64_t hash = partition.hash({bytes + edges[i].offset, edges[i].size});
    hashes_[i] = hash;
    const std::uint64_t own = partition.owner_of_hash(hash) == rank ? ~std::uint64_t{0} : 0;
    slots[i] =
        reinterpret_cast<std::uintptr_t>(hint.lines) + 64 * (scale(within_rank(hash), hint.count) & own);
  }
  // A prefetch that misses the TLB holds up what follows it. Only in a bare loop do several of them overlap.
  for (std::size_t i = first; i < edges.size(); ++i) prefetch_line(reinterpret_cast<const void*>(slots[i]));
  hashes_known_ = edges.size();
}

void ByteExpander::flush() {
  assert(successors_.size() <= edges_per_flush && "a buffer that is flushed does not grow");
  note_origins();
  if (!context_.router.halted()) {
    hash_edges();
    std::fill(hashes_.begin() + static_cast<std::ptrdiff_t>(hashes_known_),
              hashes_.begin() + static_cast<std::ptrdiff_t>(successors_.size()), 0);
    sink().depart({successors_, origins_.data(), hashes_.data(), ids_, states_, current_, sources_before_},
                  outbound_);
    if (context_.ranks > 1) set_aside_foreign();
    deliver(outbound_, context_.rank);
    if (context_.ranks > 1 && context_.round->kind != Round::Kind::initial) send_foreign();
  }
  successors_.clear();
  origins_known_ = hashes_known_ = 0;
}

void ByteExpander::set_aside_foreign() {
  const std::size_t payload_size = outbound_.payload_size;
  std::size_t own = 0;
  std::size_t foreign = 0;
  for (std::size_t i = 0, count = outbound_.count; i < count; ++i) {
    const Candidate state = outbound_.states[i];
    const std::byte* payload = payload_size != 0 ? outbound_.payloads[i] : nullptr;
    outbound_.states[own] = state;
    outbound_.payloads[own] = payload;
    foreign_[foreign] = {state, {payload, payload != nullptr ? payload_size : 0}};
    // On few ranks the owner is a toss-up, so no branch depends on it.
    const std::size_t mine = partition_.owner_of_hash(state.hash) == context_.rank ? 1 : 0;
    own += mine;
    foreign += 1 - mine;
  }
  outbound_.count = own;
  foreign_count_ = foreign;
}

void ByteExpander::send_foreign() {
  for (const auto& [state, payload] : std::span(foreign_.data(), foreign_count_)) {
    if (context_.round->stores() && sent_.seen(state) && payload.empty()) continue;
    const RecordHeader header{state.hash, state.size, static_cast<std::uint32_t>(payload.size())};
    std::byte* const at =
        context_.router.place_record(partition_.owner_of_hash(state.hash), header.length(), context_.sender);
    std::memcpy(at, &header, sizeof header);
    std::memcpy(at + sizeof header, state.bytes, state.size);
    if (!payload.empty()) std::memcpy(at + header.payload_offset(), payload.data(), payload.size());
  }
}

void ByteExpander::receive(const StateRouter::Arrival& batch) {
  inbound_.count = inbound_.payload_size = 0;
  for (ByteView rest = batch.records; !rest.empty();) {
    const auto header = Unpacker(rest).get<RecordHeader>();
    inbound_.states[inbound_.count] = {
        .bytes = rest.data() + sizeof header, .size = header.size, .hash = header.hash};
    inbound_.payloads[inbound_.count] =
        header.payload_size != 0 ? rest.data() + header.payload_offset() : nullptr;
    inbound_.payload_size = std::max<std::size_t>(inbound_.payload_size, header.payload_size);
    rest = rest.subspan(header.length());
    if (++inbound_.count < edges_per_flush) continue;
    deliver(inbound_, batch.from);
    inbound_.count = 0;
  }
  deliver(inbound_, batch.from);
}

void ByteExpander::deliver(const TargetBatch& targets, int from) {
  if (targets.count != 0 && !context_.router.halted()) sink().arrive(targets, from);
}

}  // namespace trawl::engine
