trawl_library(monitor USES trawl_jobs trawl_log trawl_suite)
