trawl_library(conform USES trawl_suite)
