add_executable(account account.cpp)
target_compile_options(account PRIVATE -O0)
target_link_libraries(account PRIVATE trawl_cli)
trawl_script_test(library.account test_account.py $<TARGET_FILE:account>)
