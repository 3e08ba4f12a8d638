trawl_test(testgen USES trawl_testgen)
