trawl_library(testrun USES trawl_suite)

# The drivers of stand-alone tests become string constants, so that the program needs no file beside it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS drivers/pytest.in drivers/gtest.in)
file(READ drivers/pytest.in pytest)
file(READ drivers/gtest.in gtest)
file(CONFIGURE OUTPUT stand_alone_drivers.hpp @ONLY CONTENT [[#pragma once
inline constexpr const char* pytest_driver = R"driver(@pytest@)driver";
inline constexpr const char* gtest_driver = R"driver(@gtest@)driver";
]])
target_include_directories(trawl_testrun PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
