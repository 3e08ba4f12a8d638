trawl_library(model USES trawl_logic)
