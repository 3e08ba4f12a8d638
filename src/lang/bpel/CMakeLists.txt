trawl_library(bpel FOLDERS text run task USES trawl_model trawl_tropos PRIVATE trawl_xml)
