trawl_library(iolts USES trawl_lts)
