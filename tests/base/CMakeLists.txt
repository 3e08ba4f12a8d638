trawl_test(base USES trawl_base)
