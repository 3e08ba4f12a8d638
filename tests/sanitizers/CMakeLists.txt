# A build that is sanitized as a whole has no need of these, and sanitizers do not mix.
if(TRAWL_SANITIZE)
  return()
endif()

# The GoogleTest program bin/test_NAME, with its own sanitized copy of the sources that the patterns match.
function(sanitized_test name sanitizers)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  trawl_test(${name} SOURCES ${sources} USES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(test_${name} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all -g1 -w)
  target_link_options(test_${name} PRIVATE -fsanitize=${sanitizers})
endfunction()

# All of the engine but MPI and TBB, whose libraries ThreadSanitizer cannot see into.
sanitized_test(tsan thread src/engine/*/*.cpp tests/sanitizers/threads/*.cpp
  tests/engine/store_test.cpp tests/engine/key_table_test.cpp)
get_target_property(sources test_tsan SOURCES)
list(FILTER sources EXCLUDE REGEX "src/engine/(net/(mpi_exchange|launch)|runtime/thread_pool)")
set_target_properties(test_tsan PROPERTIES SOURCES "${sources}")
target_link_libraries(test_tsan PRIVATE trawl_promela ${ZSTD_LIBRARY} ${HWLOC_LIBRARY})
target_compile_options(test_tsan PRIVATE -O1)

sanitized_test(asan address,undefined
  src/base/*.cpp src/model/successors.cpp src/model/replay.cpp src/model/stop_token.cpp
  src/lang/promela/*.cpp src/lang/promela/*/*.cpp
  tests/lang/promela/*text_test.cpp)
set_target_properties(test_asan PROPERTIES UNITY_BUILD_BATCH_SIZE 32)
# Whatever else Promela calls comes unsanitized. Where a library repeats a sanitized source, the first counts.
target_link_libraries(test_asan PRIVATE trawl_abstraction ${GMP_LIBRARY} ${RE2_LIBRARY})
target_link_options(test_asan PRIVATE LINKER:--allow-multiple-definition)
