trawl_script_test(package test_package.py)
set_property(TEST package APPEND PROPERTY ENVIRONMENT TRAWL_BUILD=${PROJECT_BINARY_DIR})
trawl_script_test(package.glibc test_glibc.py)

# Not run: the test builds it against the package. This target lets the compiler's warnings and the linter see it.
add_library(library_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/library/jugs.cpp)
target_include_directories(library_example PRIVATE ${PROJECT_SOURCE_DIR}/include)
