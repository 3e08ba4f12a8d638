find_package(cereal REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

trawl_library(jobs USES trawl_report trawl_engine PRIVATE cereal::cereal ${XXHASH_LIBRARY})
