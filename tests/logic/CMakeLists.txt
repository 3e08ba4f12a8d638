trawl_test(logic USES trawl_logic)
