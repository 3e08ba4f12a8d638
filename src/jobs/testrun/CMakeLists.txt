trawl_library(testrun USES trawl_suite)
target_compile_options(trawl_testrun PRIVATE -O1)
