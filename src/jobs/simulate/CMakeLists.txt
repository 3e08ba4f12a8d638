trawl_library(simulate USES trawl_check trawl_bpel)
