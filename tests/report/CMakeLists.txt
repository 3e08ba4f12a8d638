trawl_test(report USES trawl_report)
