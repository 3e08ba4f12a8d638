trawl_library(sweep USES trawl_check)
trawl_cold(trawl_sweep)
