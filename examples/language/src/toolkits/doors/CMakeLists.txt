trawl_toolkit(doors USES trawl_doors trawl_check)
