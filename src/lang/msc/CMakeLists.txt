trawl_library(msc FOLDERS text code draw USES trawl_model)
