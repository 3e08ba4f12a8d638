find_package(nlohmann_json REQUIRED)

add_library(example_shop SHARED ${PROJECT_SOURCE_DIR}/examples/shop/shop.c)
add_executable(example_shop_adapter ${PROJECT_SOURCE_DIR}/examples/shop/adapter.cpp)
target_link_libraries(example_shop_adapter PRIVATE example_shop nlohmann_json::nlohmann_json)
target_compile_options(example_shop_adapter PRIVATE -O0)

trawl_script_test(examples.shop test_shop.py $<TARGET_FILE:example_shop> $<TARGET_FILE:example_shop_adapter>)
