find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.12 CONFIG REQUIRED)

# The domain keeps this module's types and exceptions apart from those of onnx, which uses nanobind too.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(ingot_python STABLE_ABI NB_DOMAIN ingot NB_SUPPRESS_WARNINGS ${sources})
ingot_configure_target(ingot_python)
ingot_batch_sources(ingot_python)
target_link_libraries(ingot_python PRIVATE ingot_pipeline)
target_link_options(ingot_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
# The linters read the compile commands, and nanobind's own sources are not for them.
get_directory_property(nanobind_library BUILDSYSTEM_TARGETS)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
set_target_properties(${nanobind_library} PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF COMPILE_WARNING_AS_ERROR OFF)

# The package as the wheel has it, so that this folder of the build can go on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ingot)
set_target_properties(ingot_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ingot ingot/*.py* ingot/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ingot/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS ingot_python DESTINATION ingot COMPONENT python)
  install(TARGETS ingot ingot-run DESTINATION ingot/bin COMPONENT python)
  install(TARGETS ingot_onednn DESTINATION ingot/lib COMPONENT python)
  set_target_properties(ingot_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(ingot ingot-run PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  if(INGOT_WHEEL_ENVIRONMENT)
    ingot_install_bundle(COMPONENT python LIBRARIES ingot/lib LICENSES ingot/licenses
      BINARIES ingot/$<TARGET_FILE_NAME:ingot_python> ingot/bin/ingot ingot/bin/ingot-run
               ingot/lib/libingot_onednn.so
      COMPILED_IN cli11 eigen flatbuffers indicators inja nanobind nlohmann_json)
  endif()
elseif(INGOT_BUNDLE_LIBRARIES)
  # Otherwise it could not be imported after a module that has loaded the system's C++ library.
  ingot_bundle_command(bundle)
  add_custom_command(TARGET ingot_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}/lib
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ingot_onednn> ${package}/lib/libingot_onednn.so
    COMMAND ${bundle} $<TARGET_FILE:ingot_python> ${package}/lib/libingot_onednn.so
            --libraries ${package}/lib
    VERBATIM)
  set_property(TARGET ingot_python APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:ingot_onednn>)
endif()
