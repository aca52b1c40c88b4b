find_package(nlohmann_json 3.12 CONFIG REQUIRED)
ingot_find_library(xxhash xxhash.h)

ingot_add_library(ingot_pipeline)
ingot_precompile_headers(ingot_pipeline)
target_link_libraries(ingot_pipeline
  PUBLIC ingot_importer ingot_passes ingot_runtime ingot_exporter
  PRIVATE nlohmann_json::nlohmann_json ingot_external::xxhash)
include(reports/html/page.cmake)
# Reports are small, so their compile time is what counts.
set_source_files_properties(reports/json.cpp reports/verify_json.cpp reports/diagnosis_json.cpp
  PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
