trawl_script_test(random.programs compare.py --programs 40)
