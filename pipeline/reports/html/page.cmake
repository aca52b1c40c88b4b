# Embeds the report's page in the pipeline's library.

set(page_folder ${CMAKE_CURRENT_LIST_DIR}/page)
set(page_entries ${PROJECT_BINARY_DIR}/generated/pipeline/reports/html/page_files_generated.h)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(OUTPUT ${page_entries}
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page_folder} -DOUTPUT=${page_entries}
          -P ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/embed_page.cmake
  VERBATIM)
add_custom_target(ingot_page DEPENDS ${page_entries})
add_dependencies(ingot_generated ingot_page)
add_dependencies(ingot_report_json ingot_page)
target_include_directories(ingot_report_json PRIVATE ${PROJECT_BINARY_DIR}/generated)
