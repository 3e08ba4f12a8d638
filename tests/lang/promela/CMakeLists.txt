trawl_test(promela USES trawl_promela)
