trawl_test(temporal USES trawl_report)
add_dependencies(test_temporal trawl)
