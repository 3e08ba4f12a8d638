#pragma once

#include "engine/checkpoint/state_file.hpp"
#include "engine/store/packed_store.hpp"

namespace trawl::engine {

/// Writes the keys with these ids. Those that are folded go as the chunks that the log has already, and the
/// others as they lie in the table, so neither takes sorting or compressing.
void write_keys(const PackedStore& store, IdRange ids, StateFileWriter& writer);

}  // namespace trawl::engine
