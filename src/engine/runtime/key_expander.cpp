#include "engine/runtime/key_expander.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/common/instruction_sets.hpp"

namespace trawl::engine {
namespace {

/// About the size of a core's second cache.
constexpr std::size_t recent_bytes = 512 << 10;

/// Their places in the cache are fetched together, before any is compared.
constexpr std::size_t edges_per_block = 128;

template <class Body>
void with_payload_words(std::size_t words, const Body& body) {
  if (words == 0) return body(std::integral_constant<std::size_t, 0>());
  if (words == 1) return body(std::integral_constant<std::size_t, 1>());
  body(std::integral_constant<std::size_t, 2>());
}

}  // namespace

KeyExpander::KeyExpander(WorkerContext& context, Stepper& stepper, PackedStore& store,
                         const Partition& partition, MemoryBudget& budget, const KeyStepper::Options& options)
    : context_(context),
      store_(store),
      partition_(partition),
      stepper_(stepper, store, budget, options),
      consumer_(std::bind_front(&KeyExpander::consume, this)),
      most_proviso_bytes_(options.most_bytes) {}

std::size_t KeyExpander::payload_words(bool reduces) const {
  return !context_.round->stores() ? 2 : reduces ? 1 : 0;
}

void KeyExpander::expand(std::span<const StateId> sources) {
  const Round& round = *context_.round;
  const EdgeChoice choice = round.kind == Round::Kind::rest ? EdgeChoice::rest
                            : round.reduces()               ? EdgeChoice::ample
                                                            : EdgeChoice::all;
  for (std::size_t count = 0; !sources.empty(); sources = sources.subspan(count)) {
    count = stepper_.expand(sources, choice, !round.stores(), context_.tally, consumer_);
    for (std::size_t i = 0; round.reduces() && i < count; ++i)
      if (stepper_.batch().partial[i] != 0) round.proviso->note_partial(stepper_.sources()[i]);
  }
  context_.halt_at_stopping_fault();
  if (!stepper_.postponed.empty()) context_.router.leave_work();
}

void KeyExpander::consume(KeyEdges& edges, const SourceBatch& batch, const StateId* sources) {
  if (context_.router.halted()) return;
  with_key_words(edges.words, [&](auto words) {
    if (context_.round->stores()) drop_recent(edges, batch, words);
    write_payloads(edges, batch, sources);
    if (context_.ranks == 1) return;
    with_payload_words(payload_words(context_.round->reduces()),
                       [&](auto payload) { send_foreign(edges, words, payload); });
  });
  arrive(edges.targets.data(), payloads_.data(), edges.count, context_.rank, context_.round->reduces());
}

template <class Words>
[[gnu::noinline]] void KeyExpander::drop_recent(KeyEdges& edges, const SourceBatch& batch, Words words) {
  if (std::exchange(recent_words_, words) != words) {
    const std::size_t places = std::bit_floor(recent_bytes / sizeof(KeyWord) / words);
    recent_shift_ = 64 - static_cast<unsigned>(std::countr_zero(places));
    recent_.assign(places * words, 0);
    // The key of all zeros belongs in the first place, and this one does not.
    recent_[0] = 1;
  }
  KeyWord* const recent = recent_.data();
  const unsigned shift = recent_shift_;
  KeyWord* const targets = edges.targets.data();
  SourceIndex* const sources = edges.sources.data();
  const std::uint8_t* const partial = batch.partial.data();
  const auto filter = [&](auto reduces) {
    std::size_t kept = 0;
    std::array<KeyWord*, edges_per_block> places;
    for (std::size_t first = 0, all = edges.count; first < all; first += edges_per_block) {
      const std::size_t count = std::min(edges_per_block, all - first);
      const KeyWord* const keys = targets + first * words;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < count; ++k) {
        places[k] = recent + (quick_hash(keys + k * words, words) >> shift) * words;
        prefetch_line(places[k]);
      }
#pragma GCC unroll 2
      for (std::size_t k = 0; k < count; ++k) {
        KeyBuffer key;
        copy_key(key.data(), keys + k * words, words);
        KeyWord* const place = places[k];
        std::size_t keep = same_key(place, key.data(), words) ? 0 : 1;
        copy_key(place, key.data(), words);
        copy_key(targets + kept * words, key.data(), words);
        // The proviso must hear of every ample edge.
        if (reduces) keep |= partial[sources[kept] = sources[first + k]];
        kept += keep;
      }
    }
    edges.count = kept;
  };
  with_best_instructions(
      [&] { context_.round->reduces() ? filter(std::true_type()) : filter(std::false_type()); });
}

void KeyExpander::write_payloads(const KeyEdges& edges, const SourceBatch& batch, const StateId* sources) {
  const std::size_t words = payload_words(context_.round->reduces());
  if (payloads_.size() <= edges.count * words) payloads_.resize((edges.count + 1) * words);
  for (std::size_t edge = 0; words == 1 && edge < edges.count; ++edge) {
    const SourceIndex source = edges.sources[edge];
    static_assert(Proviso::not_ample == ~StateId{0});
    payloads_[edge] = sources[source] | (StateId{batch.partial[source]} - 1);
  }
  for (std::size_t edge = 0; words == 2 && edge < edges.count; ++edge) {
    payloads_[2 * edge] = sources[edges.sources[edge]];
    payloads_[2 * edge + 1] = edges.labels[edge].marks;
  }
}

/// Leaves this rank's own keys in `edges`, and their payloads in payloads_.
template <class Words, class PayloadWords>
[[gnu::noinline]] void KeyExpander::send_foreign(KeyEdges& edges, Words words, PayloadWords payload) {
  const std::size_t count = edges.count;
  const std::size_t stride = 1 + words + payload;
  foreign_.resize(std::max(foreign_.size(), count * stride));
  KeyWord* const targets = edges.targets.data();
  std::uint64_t* const payloads = payloads_.data();
  KeyWord* end = foreign_.data();
  std::size_t own = 0;
  const int rank = context_.rank;
  const auto owner_of = partition_.owner_of_keys(words);
  // On few ranks the owner is a toss-up, so each edge is written to both lists, and only one of them grows.
  for (std::size_t edge = 0; edge < count; ++edge) {
    KeyBuffer key;
    copy_key(key.data(), targets + edge * words, words);
    const int owner = owner_of(key.data());
    end[0] = static_cast<KeyWord>(owner);
    copy_key(end + 1, key.data(), words);
    copy_key(targets + own * words, key.data(), words);
    for_each_word(payload, [&](std::size_t w) {
      end[1 + words + w] = payloads[own * payload + w] = payloads[edge * payload + w];
    });
    const std::size_t is_own = owner == rank ? 1 : 0;
    own += is_own;
    end += stride & (is_own - 1);
  }
  edges.count = own;

  const std::size_t key_bytes = store_.codec().key_bytes();
  for (const KeyWord* edge = foreign_.data(); edge != end; edge += stride) {
    std::byte* const to = context_.router.place_record(
        static_cast<int>(edge[0]), key_bytes + payload * sizeof(std::uint64_t), context_.sender);
    std::memcpy(to, edge + 1, words * sizeof(KeyWord));
    std::memcpy(to + key_bytes, edge + 1 + words, payload * sizeof(std::uint64_t));
  }
}

void KeyExpander::receive(const StateRouter::Arrival& batch) {
  const bool reduces = batch.kind == StateRouter::Kind::question;
  const std::size_t payload = payload_words(reduces);
  const std::size_t key_bytes = store_.codec().key_bytes();
  const std::size_t length = key_bytes + payload * sizeof(std::uint64_t);
  const std::size_t count = batch.records.size() / length;
  inbound_keys_.resize(std::max(inbound_keys_.size(), count * store_.words()));
  inbound_payloads_.resize(std::max(inbound_payloads_.size(), count * payload));
  with_key_words(store_.words(), [&](auto words) {
    const KeyWord last_word = ~KeyWord{0} >> 8 * (words * sizeof(KeyWord) - key_bytes);
    KeyWord* const keys = inbound_keys_.data();
    std::uint64_t* const payloads = inbound_payloads_.data();
    const std::byte* from = batch.records.data();
    for (std::size_t i = 0; i < count; ++i, from += length) {
      std::memcpy(keys + i * words, from, words * sizeof(KeyWord));
      keys[i * words + words - 1] &= last_word;
      for (std::size_t w = 0; w < payload; ++w)
        std::memcpy(payloads + i * payload + w, from + key_bytes + w * sizeof(std::uint64_t),
                    sizeof(std::uint64_t));
    }
  });
  arrive(inbound_keys_.data(), inbound_payloads_.data(), count, batch.from, reduces);
}

void KeyExpander::tell_proviso(const KeyWord* keys, const StateId* sources, std::span<const StateId> ids,
                               int from) {
  Proviso& proviso = *context_.round->proviso;
  const std::size_t words = store_.words();
  if (store_.detects_duplicates_late()) {
    for (std::size_t i = 0; i < ids.size(); ++i)
      proviso.note_unchecked_successor(context_.index, from, sources[i], keys + i * words, words);
    // The slice is then expanded again, in smaller parts.
    if (proviso.bytes_of(context_.index) > most_proviso_bytes_) context_.router.halt(Stop::memory_limit);
  } else {
    for (std::size_t i = 0; i < ids.size(); ++i)
      proviso.note_successor(context_.index, from, sources[i], ids[i]);
  }
}

void KeyExpander::arrive(const KeyWord* keys, const std::uint64_t* payloads, std::size_t count, int from,
                         bool reduces) {
  const Round& round = *context_.round;
  // Equal portions, since a short last one would overlap few waits for memory.
  const std::size_t portions = (count + KeyTable::largest_batch - 1) / KeyTable::largest_batch;
  for (std::size_t portion = 0; portion < portions; ++portion) {
    const std::size_t begin = count * portion / portions;
    const std::size_t size = count * (portion + 1) / portions - begin;
    std::array<StateId, KeyTable::largest_batch> ids;
    if (round.stores()) {
      if (!store_.insert(context_.index, keys + begin * store_.words(), size, round.stored, ids.data()))
        return context_.router.halt(Stop::memory_limit);
      if (reduces) tell_proviso(keys + begin * store_.words(), payloads + begin, {ids.data(), size}, from);
      continue;
    }
    store_.find(keys + begin * store_.words(), size, ids.data());
    found_.resize(KeyTable::largest_batch);
    std::size_t found = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t* const payload = payloads + 2 * (begin + i);
      found_[found] = {.source_rank = from, .source = payload[0], .target = ids[i], .marks = payload[1]};
      found += ids[i] < round.stored ? 1 : 0;
    }
    (*round.visit_edges)(context_.index, {found_.data(), found});
  }
}

}  // namespace trawl::engine
