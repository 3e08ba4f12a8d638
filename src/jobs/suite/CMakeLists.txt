find_library(RE2_LIBRARY re2 REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

trawl_library(suite USES trawl_lts trawl_jobs PRIVATE ${RE2_LIBRARY} ${XXHASH_LIBRARY})
