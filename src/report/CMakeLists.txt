find_package(nlohmann_json REQUIRED)

trawl_library(report USES trawl_model PRIVATE nlohmann_json::nlohmann_json)
trawl_cold(trawl_report)
