trawl_library(export USES trawl_jobs trawl_contract trawl_msc)
