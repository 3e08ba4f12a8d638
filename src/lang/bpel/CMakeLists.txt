find_path(Z3_HEADERS z3.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)
file(REAL_PATH ${Z3_LIBRARY} z3_file)

trawl_library(bpel FOLDERS text rules values run task USES trawl_model trawl_tropos PRIVATE trawl_xml ${CMAKE_DL_LIBS})
set_source_files_properties(values/solver.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAWL_Z3_LIBRARY="${z3_file}"
  COMPILE_OPTIONS -idirafter${Z3_HEADERS})
