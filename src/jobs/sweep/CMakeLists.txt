trawl_library(sweep USES trawl_check)
