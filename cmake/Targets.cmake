# Adds every folder under `root` that has a CMakeLists.txt, so that a new language or job edits no list.
function(trawl_add_folders root)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# All that the commands stand on.
add_library(trawl_parts INTERFACE)

# Only the folders of src/ become parts of the program, and not those of examples/language.
function(trawl_is_in_src result)
  set(src ${PROJECT_SOURCE_DIR}/src)
  cmake_path(IS_PREFIX src ${CMAKE_CURRENT_SOURCE_DIR} NORMALIZE is_in_src)
  set(${result} ${is_in_src} PARENT_SCOPE)
endfunction()

# trawl_library(NAME [FOLDERS sub...] [USES target...] [PRIVATE target...])
# The library trawl_NAME, from the sources of this folder and of the named subfolders.
function(trawl_library name)
  cmake_parse_arguments(arg "" "" "FOLDERS;USES;PRIVATE" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_library(trawl_${name} STATIC ${sources})
  target_include_directories(trawl_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(trawl_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  trawl_is_in_src(is_part)
  if(is_part AND NOT name STREQUAL cli)
    target_link_libraries(trawl_parts INTERFACE trawl_${name})
  endif()
endfunction()

# What the registry of toolkits stands on.
add_library(trawl_toolkits INTERFACE)

# trawl_toolkit(NAME ...)
# Like trawl_library, for a folder of src/toolkits: the library trawl_NAME_toolkit.
function(trawl_toolkit name)
  trawl_library(${name}_toolkit ${ARGN})
  trawl_is_in_src(is_part)
  if(is_part)
    target_link_libraries(trawl_toolkits INTERFACE trawl_${name}_toolkit)
  endif()
endfunction()

# trawl_test(NAME [SOURCES file...] USES target...)
# The GoogleTest program bin/test_NAME, from the sources of this folder. Tests run in the checkout's root,
# and find the trawl program in $TRAWL_PROGRAM.
function(trawl_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources} ${arg_SOURCES})
  # Test code takes longer to optimise than to run.
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${arg_USES} GTest::gmock_main)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  gtest_discover_tests(test_${name}
    TEST_PREFIX ${name}.
    DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES TIMEOUT 300 ENVIRONMENT TRAWL_PROGRAM=${PROJECT_BINARY_DIR}/trawl)
endfunction()

# trawl_script_test(NAME script.py [argument...])
# A test in Python, which may import tests/support/harness.py. Exit code 77 means skipped.
function(trawl_script_test name script)
  add_test(NAME ${name}
    COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 900
    SKIP_RETURN_CODE 77
    ENVIRONMENT "TRAWL_PROGRAM=${PROJECT_BINARY_DIR}/trawl;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endfunction()
