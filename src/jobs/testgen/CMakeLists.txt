find_library(GMP_LIBRARY gmp REQUIRED)

trawl_library(testgen USES trawl_suite trawl_check PRIVATE trawl_cycles ${GMP_LIBRARY})
