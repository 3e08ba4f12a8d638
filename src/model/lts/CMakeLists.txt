trawl_library(lts USES trawl_model)
