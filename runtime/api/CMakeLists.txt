# libingot_runtime.so: the C interface, over as much of the static runtime as it needs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ingot_api SHARED ${sources})
add_library(Ingot::runtime ALIAS ingot_api)
ingot_configure_target(ingot_api PRIVATE)
ingot_batch_sources(ingot_api)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH runtime_folder)
target_include_directories(ingot_api INTERFACE $<BUILD_INTERFACE:${runtime_folder}/include>)
target_compile_definitions(ingot_api PRIVATE "INGOT_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(ingot_api PRIVATE ingot_runtime)
# Helper threads outlive a run, so the library must stay loaded: nodelete.
target_link_options(ingot_api PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections LINKER:-z,nodelete)
# The SONAME does not follow the release, since the interface only ever grows.
set_target_properties(ingot_api PROPERTIES
  OUTPUT_NAME ingot_runtime EXPORT_NAME runtime SOVERSION 1 VERSION 1.${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
