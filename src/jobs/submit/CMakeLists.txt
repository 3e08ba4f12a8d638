trawl_library(submit USES trawl_sweep trawl_testgen)

# The templates in cluster/ become string constants, so that the program needs no file beside it.
set(constants "#pragma once\n")
foreach(name job launch-srun launch-mpirun again-slurm again-pbs)
  set(template ${PROJECT_SOURCE_DIR}/cluster/${name}.sh.in)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template})
  file(READ ${template} text)
  string(MAKE_C_IDENTIFIER ${name} identifier)
  string(APPEND constants "inline constexpr const char* ${identifier}_template = R\"sh(${text})sh\";\n")
endforeach()
file(CONFIGURE OUTPUT job_templates.hpp CONTENT "@constants@" @ONLY)
target_include_directories(trawl_submit PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
