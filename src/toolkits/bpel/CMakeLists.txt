trawl_toolkit(bpel USES trawl_bpel trawl_simulate)
