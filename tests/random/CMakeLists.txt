trawl_script_test(random.programs compare.py --programs 40)
set_tests_properties(random.programs PROPERTIES COST 90)

add_executable(check_reductions check_reductions.cpp ../lang/promela/reduction_check.cpp)
target_include_directories(check_reductions PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(check_reductions PRIVATE trawl_promela)
set_target_properties(check_reductions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
trawl_script_test(random.analysis analysis.py $<TARGET_FILE:check_reductions> --programs 100 --regressions)
trawl_script_test(random.analysis.corpus analysis.py $<TARGET_FILE:check_reductions> --corpus)
