trawl_script_test(random.programs compare.py --programs 40)
set_tests_properties(random.programs PROPERTIES COST 90)
