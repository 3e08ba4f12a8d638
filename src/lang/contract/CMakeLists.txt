find_package(date REQUIRED)

trawl_library(contract USES trawl_model PRIVATE date::date)
