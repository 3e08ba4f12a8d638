trawl_library(export USES trawl_jobs trawl_bpel trawl_contract trawl_msc)
