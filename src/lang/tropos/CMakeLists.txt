find_library(CADICAL_LIBRARY cadical REQUIRED)

trawl_library(tropos FOLDERS text ground solve USES trawl_model PRIVATE ${CADICAL_LIBRARY})
