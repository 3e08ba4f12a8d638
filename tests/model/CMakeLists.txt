trawl_test(model USES trawl_engine)
