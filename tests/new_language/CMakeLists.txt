# trawl as it is after the steps of CONTRIBUTING: with the two folders of examples/language, and the line that
# the page adds to the registry. Nothing else is compiled again.
set(example ${PROJECT_SOURCE_DIR}/examples/language/src)
set(registry ${PROJECT_SOURCE_DIR}/src/toolkits/registry.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${registry} ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md)
file(READ ${registry} lines)
file(READ ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md page)
string(REGEX MATCH "TRAWL_TOOLKIT\\([a-z_]+\\)" new_line "${page}")
file(CONFIGURE OUTPUT toolkits/registry.def CONTENT "@lines@@new_line@\n" @ONLY)

include_directories(BEFORE ${CMAKE_CURRENT_BINARY_DIR} ${example})
add_compile_options(-O0)
add_subdirectory(${example}/lang/doors doors)
add_subdirectory(${example}/toolkits/doors doors_toolkit)

# The linker takes this registry, and so has no need of the one in the library.
add_executable(trawl_with_doors ${PROJECT_SOURCE_DIR}/src/cli/main/main.cpp ${PROJECT_SOURCE_DIR}/src/toolkits/registry.cpp)
target_link_libraries(trawl_with_doors PRIVATE trawl_cli trawl_doors_toolkit)

trawl_script_test(new_language test_new_language.py $<TARGET_FILE:trawl_with_doors>)
