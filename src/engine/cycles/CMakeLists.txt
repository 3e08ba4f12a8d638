trawl_library(cycles USES trawl_engine)
