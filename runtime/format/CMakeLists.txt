# `ingot_schema` gives the header that flatc makes of the schema. The sources here belong to the
# runtime's target.
find_package(flatbuffers CONFIG REQUIRED)

set(include_folder ${PROJECT_BINARY_DIR}/generated)
set(header_folder ${include_folder}/runtime/format)
add_custom_command(
  OUTPUT ${header_folder}/schema_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${header_folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/schema.fbs
  DEPENDS schema.fbs
  VERBATIM)
add_library(ingot_schema INTERFACE ${header_folder}/schema_generated.h)
target_include_directories(ingot_schema SYSTEM INTERFACE $<BUILD_INTERFACE:${include_folder}>)
target_link_libraries(ingot_schema INTERFACE flatbuffers::flatbuffers)
add_dependencies(ingot_generated ingot_schema)
