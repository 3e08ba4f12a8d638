find_library(CADICAL_LIBRARY cadical REQUIRED)

trawl_library(tropos FOLDERS text ground solve USES trawl_model PRIVATE ${CADICAL_LIBRARY})
target_compile_options(trawl_tropos PRIVATE -O1)
