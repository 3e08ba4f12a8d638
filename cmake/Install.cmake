# The library for other programs, `cmake --install` and the Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# It is shared, so that its users need none of our dependencies' headers, and meet none of their symbols.
set(exports ${PROJECT_SOURCE_DIR}/packaging/exports.map)
add_library(trawl_shared SHARED $<TARGET_OBJECTS:trawl_cli>)
target_link_libraries(trawl_shared PRIVATE trawl_parts)
target_link_options(trawl_shared PRIVATE LINKER:--version-script=${exports})
target_include_directories(trawl_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(trawl_shared INTERFACE cxx_std_20)
set_target_properties(trawl_shared PROPERTIES
  EXPORT_NAME trawl
  OUTPUT_NAME trawl
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION}
  # Classes in include/trawl may gain members, so programs are compiled again for each minor version.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# Libraries from outside the system's folders, such as a site's MPI, are still found after installing.
# A separate path for the build would be padded with an empty entry, which means the user's current folder.
set_target_properties(trawl trawl_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

add_custom_command(OUTPUT trawl.1 COMMAND trawl --man-page > trawl.1 DEPENDS trawl)
add_custom_target(man_page ALL DEPENDS trawl.1)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trawl)
write_basic_package_version_file(trawl-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS trawl)
install(TARGETS trawl_shared EXPORT trawl)
install(EXPORT trawl NAMESPACE trawl:: FILE trawl-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/trawl-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY include/trawl TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/trawl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME trawl)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs editors examples TYPE DOC USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The trawl maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Models are preprocessed and compiled by the system's C compiler. libxslt and Z3 are loaded late, unseen by shlibdeps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev, libxslt1.1, libz3-4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
include(CPack)
