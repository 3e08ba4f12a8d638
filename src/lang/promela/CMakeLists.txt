find_library(GMP_LIBRARY gmp REQUIRED)

trawl_library(promela FOLDERS text index lower ir reduce run symmetry native
  USES trawl_model PRIVATE ${CMAKE_DL_LIBS} ${GMP_LIBRARY})
