trawl_library(check USES trawl_jobs trawl_cycles trawl_contract PRIVATE trawl_audit)
trawl_cold(trawl_check)
