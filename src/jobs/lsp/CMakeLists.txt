trawl_library(lsp USES trawl_jobs)
