find_package(cereal REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

trawl_library(jobs USES trawl_report trawl_engine PRIVATE cereal::cereal ${XXHASH_LIBRARY} ${ZSTD_LIBRARY})
