// This file alone is compiled for AVX2. So it includes no header with functions that other files share: the
// linker might keep its copy of them.

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace trawl::engine {

XXH64_hash_t xxh3_with_avx2(const void* bytes, size_t size) noexcept { return XXH3_64bits(bytes, size); }

}  // namespace trawl::engine
