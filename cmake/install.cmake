# What `cmake --install` gives. The component `runtime` works alone; `toolchain` adds `ingot`.
if(PROJECT_IS_TOP_LEVEL)
  # An archive has the same layout wherever it was built.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "The folder for libraries, below the prefix")
  set(CMAKE_INSTALL_DOCDIR share/doc/ingot CACHE STRING "The folder for documents, below the prefix")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Ingot)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

install(TARGETS ingot_api EXPORT Ingot INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ingot-run)
install(TARGETS ingot_onednn DESTINATION ${CMAKE_INSTALL_LIBDIR}/ingot)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(FILES LICENSE CHANGELOG.md docs/embedding.md docs/custom-operators.md docs/operators.md TYPE DOC)
install(DIRECTORY examples/c examples/cpp DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

install(EXPORT Ingot NAMESPACE Ingot:: FILE IngotTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(IngotConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/IngotConfig.cmake ${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ingot.pc.in ingot.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ingot.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Until they are bundled, installed files find their libraries where the build did.
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(search_path INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH)
set_target_properties(ingot_api PROPERTIES ${search_path} $ORIGIN/ingot)
set_target_properties(ingot-run PROPERTIES ${search_path} $ORIGIN/${libraries_from_programs}/ingot)
set(bundle_folders LIBRARIES ${CMAKE_INSTALL_LIBDIR}/ingot LICENSES ${CMAKE_INSTALL_DOCDIR}/licenses)
if(INGOT_BUNDLE_LIBRARIES)
  ingot_install_bundle(COMPONENT runtime ${bundle_folders} COMPILED_IN cli11 flatbuffers nlohmann_json
    BINARIES ${CMAKE_INSTALL_BINDIR}/ingot-run ${CMAKE_INSTALL_LIBDIR}/libingot_runtime.so
             ${CMAKE_INSTALL_LIBDIR}/ingot/libingot_onednn.so)
endif()

if(TARGET ingot)
  install(TARGETS ingot COMPONENT toolchain)
  install(DIRECTORY docs/ TYPE DOC COMPONENT toolchain)
  set_target_properties(ingot PROPERTIES ${search_path} $ORIGIN/${libraries_from_programs}/ingot)
  if(INGOT_BUNDLE_LIBRARIES)
    ingot_install_bundle(COMPONENT toolchain ${bundle_folders}
      COMPILED_IN eigen indicators inja BINARIES ${CMAKE_INSTALL_BINDIR}/ingot)
  endif()
endif()

configure_file(cmake/package.cmake.in package.cmake @ONLY)
