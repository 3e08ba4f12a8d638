cmake_minimum_required(VERSION 3.25)
project(trawl VERSION 0.1.0 DESCRIPTION "A parallel, distributed state-space explorer" LANGUAGES C CXX)

option(TRAWL_TESTS "Build the tests" ON)
option(TRAWL_WERROR "Treat compiler warnings as errors" OFF)
option(TRAWL_FUZZ "Instrument for libFuzzer, as scripts/fuzz does" OFF)
set(TRAWL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as thread or address,undefined")
set(TRAWL_EDITING "" CACHE STRING "Targets to compile file by file, which rebuilds faster after an edit")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Later versions offer fmt::format through <fmt/core.h> only on request.
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(Threads REQUIRED)

trawl_add_folders(src)
include(cmake/Install.cmake)
if(TRAWL_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  include(GoogleTest)
  trawl_add_folders(tests)
endif()

if(TRAWL_EDITING)
  set_target_properties(${TRAWL_EDITING} PROPERTIES UNITY_BUILD OFF)
endif()
