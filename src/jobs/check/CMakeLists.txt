trawl_library(check USES trawl_jobs trawl_cycles)
