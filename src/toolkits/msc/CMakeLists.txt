find_library(RE2_LIBRARY re2 REQUIRED)

trawl_toolkit(msc USES trawl_msc trawl_check trawl_export trawl_log PRIVATE ${RE2_LIBRARY})
