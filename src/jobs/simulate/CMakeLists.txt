trawl_library(simulate USES trawl_check trawl_bpel)
trawl_cold(trawl_simulate)
