# With TRAWL_FUZZ, libFuzzer drives the readers. Without it, a plain main gives each its seeds as a test.
add_executable(fuzz_readers readers.cpp)
target_link_libraries(fuzz_readers PRIVATE trawl_cli)
target_compile_definitions(fuzz_readers PRIVATE TRAWL_SOURCE="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_readers PRIVATE -O0)
set_target_properties(fuzz_readers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(TRAWL_FUZZ)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz_readers PRIVATE replay.cpp)
  add_test(NAME fuzz.seeds COMMAND scripts/fuzz --replay $<TARGET_FILE:fuzz_readers>
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
