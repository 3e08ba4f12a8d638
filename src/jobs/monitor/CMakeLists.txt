trawl_library(monitor USES trawl_jobs trawl_log trawl_contract trawl_msc PRIVATE trawl_xml)
