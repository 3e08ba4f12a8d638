trawl_test(engine USES trawl_engine)
