trawl_library(model USES trawl_base)
