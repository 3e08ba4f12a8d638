find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(trawl ${sources})
target_link_libraries(trawl PRIVATE
  CLI11::CLI11
  trawl_check
  trawl_conform
  trawl_export
  trawl_simulate
  trawl_submit
  trawl_sweep
  trawl_testgen
  trawl_testrun
)
target_compile_definitions(trawl PRIVATE TRAWL_VERSION="${PROJECT_VERSION}")
target_compile_options(trawl PRIVATE -O0)
set_target_properties(trawl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
