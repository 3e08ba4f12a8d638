trawl_toolkit(tropos USES trawl_tropos trawl_bpel trawl_check trawl_export)
