trawl_library(abstraction USES trawl_model)
target_compile_options(trawl_abstraction PRIVATE -O1)
