find_package(LibXml2 REQUIRED)
find_package(LibXslt REQUIRED)
# The link that bears the library's version outlives its upgrades, and needs no package of headers.
cmake_path(GET LIBXSLT_LIBRARY PARENT_PATH xslt_folder)

trawl_library(xml USES trawl_base LibXml2::LibXml2 PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(transform.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAWL_XSLT_LIBRARY="${xslt_folder}/libxslt.so.1"
  COMPILE_OPTIONS -idirafter${LIBXSLT_INCLUDE_DIR})
