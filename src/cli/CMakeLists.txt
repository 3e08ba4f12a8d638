find_package(CLI11 REQUIRED)

trawl_library(cli FOLDERS commands USES trawl_parts PRIVATE CLI11::CLI11)
target_compile_definitions(trawl_cli PRIVATE TRAWL_VERSION="${PROJECT_VERSION}")

# One file that can be copied to a cluster, so it does not use the shared library.
add_executable(trawl main/main.cpp)
target_link_libraries(trawl PRIVATE trawl_cli)
set_target_properties(trawl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
