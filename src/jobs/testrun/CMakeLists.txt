trawl_library(testrun USES trawl_suite trawl_monitor)
