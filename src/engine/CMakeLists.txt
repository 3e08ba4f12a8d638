set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(TBB REQUIRED)
find_package(cereal REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)

trawl_library(engine FOLDERS net common keys folding store stepping runtime trace probe checkpoint bfs passes
  USES trawl_model
  PRIVATE MPI::MPI_CXX TBB::tbb cereal::cereal ${ZSTD_LIBRARY} ${HWLOC_LIBRARY})
target_include_directories(trawl_engine SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR} PRIVATE ${HWLOC_INCLUDE_DIR})
set_source_files_properties(common/hash_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(common/hash_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
