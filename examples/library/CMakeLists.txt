cmake_minimum_required(VERSION 3.16)
project(jugs LANGUAGES CXX)

find_package(trawl REQUIRED)
add_executable(jugs jugs.cpp)
target_link_libraries(jugs PRIVATE trawl::trawl)
