trawl_library(registry USES trawl_jobs PRIVATE trawl_toolkits)
