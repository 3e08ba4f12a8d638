find_package(simdjson REQUIRED)

trawl_library(log USES trawl_base PRIVATE simdjson::simdjson)
