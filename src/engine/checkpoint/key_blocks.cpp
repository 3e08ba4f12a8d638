#include "engine/checkpoint/key_blocks.hpp"

#include <algorithm>

namespace trawl::engine {
namespace {

/// A block is copied several times on its way to the file, which is quick while it stays in the second cache.
constexpr std::uint64_t key_block_bytes = 128 << 10;

void write_plain_keys(const PackedStore& store, IdRange ids, StateFileWriter& writer) {
  const std::uint64_t keys_per_block = key_block_bytes / sizeof(KeyWord) / store.words();
  PackedStore::Reader reader(store);
  std::vector<KeyWord> keys;
  Bytes block;
  for (StateId first = ids.begin; first < ids.end; first += keys_per_block) {
    const IdRange some{first, std::min(ids.end, first + keys_per_block)};
    keys.resize(some.size() * store.words());
    reader.read_logged(some, keys.data());
    make_key_block(keys, store.words(), store.codec().key_bytes(), block);
    writer.append(block);
  }
}

}  // namespace

void write_keys(const PackedStore& store, IdRange ids, StateFileWriter& writer) {
  const FoldedKeys* const folded = store.folded();
  if (folded != nullptr && ids.begin < folded->size()) {
    const KeyLog& log = folded->log();
    Bytes block;
    make_order_block(folded->order(), block);
    writer.append(block);
    Bytes bytes;
    for (std::uint64_t chunk = log.chunk_with(ids.begin); ids.begin < std::min(ids.end, folded->size());
         ++chunk) {
      const IdRange all = log.ids_of(chunk);
      const IdRange wanted{ids.begin, std::min(ids.end, all.end)};
      ids.begin = wanted.end;
      if (wanted.size() < all.size()) {
        write_plain_keys(store, wanted, writer);
        continue;
      }
      log.read_chunk(chunk, bytes);
      make_chunk_block(bytes, block);
      writer.append(block);
    }
  }
  write_plain_keys(store, ids, writer);
}

}  // namespace trawl::engine
