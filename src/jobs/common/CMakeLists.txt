find_package(cereal REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

trawl_library(jobs USES trawl_report trawl_engine PRIVATE trawl_bpel trawl_contract trawl_iolts trawl_msc trawl_promela cereal::cereal ${XXHASH_LIBRARY})
