find_package(date REQUIRED)

trawl_library(base USES fmt::fmt Threads::Threads PRIVATE date::date)
