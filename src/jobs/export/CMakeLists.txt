trawl_library(export USES trawl_jobs)
