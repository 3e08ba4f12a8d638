trawl_toolkit(promela USES trawl_audit trawl_promela)
