find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(inja 3.5 CONFIG REQUIRED)
ingot_find_library(xxhash xxhash.h)

# What fills in a report's JSON runs briefly, so its compile time is what counts.
set(json_pattern "^reports/(.*json|html/.*_data|html/report|html/template)\\.cpp$")
file(GLOB_RECURSE json_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER json_sources INCLUDE REGEX ${json_pattern})
add_library(ingot_report_json OBJECT ${json_sources})
ingot_configure_target(ingot_report_json)
ingot_batch_sources(ingot_report_json)
target_compile_options(ingot_report_json PRIVATE -O0)
target_link_libraries(ingot_report_json PRIVATE nlohmann_json::nlohmann_json pantor::inja)

ingot_add_library(ingot_pipeline ${json_pattern})
ingot_precompile_headers(ingot_pipeline)
target_link_libraries(ingot_pipeline
  PUBLIC ingot_importer ingot_passes ingot_runtime ingot_exporter
  PRIVATE ingot_report_json nlohmann_json::nlohmann_json ingot_external::xxhash)
include(reports/html/page.cmake)
