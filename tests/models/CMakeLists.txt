file(GLOB_RECURSE models CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.pml)
foreach(model IN LISTS models)
  trawl_script_test(models.${model} run_models.py ${CMAKE_CURRENT_SOURCE_DIR}/${model})
endforeach()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.pml)
trawl_script_test(models.examples run_models.py --holds-by-default ${examples})
