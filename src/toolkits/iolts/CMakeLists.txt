trawl_toolkit(iolts USES trawl_jobs trawl_iolts)
