trawl_library(conform USES trawl_suite)
trawl_cold(trawl_conform)
