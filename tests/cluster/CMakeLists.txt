trawl_script_test(cluster.slurm test_slurm.py)
trawl_script_test(cluster.kills test_kills.py)
set_tests_properties(cluster.slurm cluster.kills PROPERTIES COST 90)
