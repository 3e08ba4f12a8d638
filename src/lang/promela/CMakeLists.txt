trawl_library(promela FOLDERS text index lower ir reduce run native USES trawl_model PRIVATE ${CMAKE_DL_LIBS})
