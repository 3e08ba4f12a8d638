find_package(date REQUIRED)
find_package(nlohmann_json REQUIRED)

trawl_library(base USES fmt::fmt Threads::Threads PRIVATE date::date nlohmann_json::nlohmann_json)
