find_package(nlohmann_json REQUIRED)

trawl_library(report USES trawl_model PRIVATE nlohmann_json::nlohmann_json)

# The files of page/ become one string constant, so that the program needs no file beside it.
set(scripts parts commands plots source chart trace records sweep result)
list(TRANSFORM scripts REPLACE "(.+)" "page/\\1.js")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/style.css ${scripts})
set(script "")
foreach(name IN LISTS scripts)
  file(READ ${name} text)
  string(APPEND script "${text}")
endforeach()
file(READ page/style.css style)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT report/page.inc CONTENT "constexpr const char* report_page = R\"page(@page@)page\";\n" @ONLY)
target_include_directories(trawl_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
