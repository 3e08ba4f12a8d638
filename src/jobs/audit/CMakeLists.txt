find_library(RE2_LIBRARY re2 REQUIRED)

trawl_library(audit USES trawl_check trawl_abstraction PRIVATE ${RE2_LIBRARY})
