find_library(RE2_LIBRARY re2 REQUIRED)

trawl_library(check USES trawl_jobs trawl_cycles trawl_contract trawl_msc PRIVATE trawl_audit trawl_tropos ${RE2_LIBRARY})
