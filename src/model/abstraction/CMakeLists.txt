trawl_library(abstraction USES trawl_model)
