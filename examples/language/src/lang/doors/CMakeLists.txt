trawl_library(doors USES trawl_model)
