// Lossy sets of old keys, for those who would rather miss a few states than wait for a disk. Each takes all
// of its memory at once. Neither tells levels apart, so the proviso takes all of their keys for old, which
// only makes it expand more states in full.

#pragma once

#include <memory>

#include "engine/common/memory.hpp"
#include "engine/folding/old_keys.hpp"

namespace trawl::engine {

/// A 64-bit hash of each key (Wolper and Leroy 1993).
[[nodiscard]] std::unique_ptr<OldKeys> fingerprint_filter(MemoryBudget& budget, std::uint64_t bytes,
                                                          unsigned hash_bits);
/// Four bits for each key, in a Bloom filter (Holzmann 1998). It is never full.
[[nodiscard]] std::unique_ptr<OldKeys> bitstate_filter(MemoryBudget& budget, std::uint64_t bytes,
                                                       unsigned hash_bits);

}  // namespace trawl::engine
