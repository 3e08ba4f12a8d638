trawl_test(testgen SOURCES ../../support/with_toolkits.cpp USES trawl_testgen trawl_registry)
