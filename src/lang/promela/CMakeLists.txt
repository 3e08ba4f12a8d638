find_library(GMP_LIBRARY gmp REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)

trawl_library(promela FOLDERS text index lower ir reduce run symmetry native trail
  USES trawl_model PRIVATE ${CMAKE_DL_LIBS} ${GMP_LIBRARY} ${RE2_LIBRARY})
