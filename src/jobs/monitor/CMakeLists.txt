trawl_library(monitor USES trawl_jobs trawl_log trawl_contract PRIVATE trawl_xml)
