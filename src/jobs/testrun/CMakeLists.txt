trawl_library(testrun USES trawl_suite trawl_monitor)
target_compile_options(trawl_testrun PRIVATE -O1)
