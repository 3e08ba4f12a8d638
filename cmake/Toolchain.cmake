set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions state what we guarantee, and stay on.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 raises these inside std::string, std::vector and std::optional for correct code.
  add_compile_options(-Wshadow=local -Wno-restrict -Wno-stringop-overflow -Wno-maybe-uninitialized)
endif()
if(TRAWL_WERROR)
  add_compile_options(-Werror)
endif()
if(TRAWL_SANITIZE)
  add_compile_options(-fsanitize=${TRAWL_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${TRAWL_SANITIZE})
endif()

if(TRAWL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# The same objects go into the program and into the shared library, which exports next to nothing.
add_compile_options(-fPIC -fno-semantic-interposition $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)

# Reading headers is most of the compiler's work, so a target's sources are compiled several at a time.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

find_program(CCACHE ccache)
if(CCACHE)
  # With a base directory, checkouts in different places share their objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# mold links several times as fast as the default linker.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold TRAWL_HAS_MOLD)
if(TRAWL_HAS_MOLD AND NOT TRAWL_SANITIZE)
  add_link_options(-fuse-ld=mold)
endif()
