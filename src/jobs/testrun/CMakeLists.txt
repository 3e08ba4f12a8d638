trawl_library(testrun USES trawl_suite)
