trawl_library(logic USES trawl_base)
