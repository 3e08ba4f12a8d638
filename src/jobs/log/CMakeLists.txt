find_package(date REQUIRED)
find_package(simdjson REQUIRED)

trawl_library(log USES trawl_base PRIVATE date::date simdjson::simdjson)
