trawl_test(cycles USES trawl_cycles)
