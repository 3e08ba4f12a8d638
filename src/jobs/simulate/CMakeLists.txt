trawl_library(simulate USES trawl_check)
