find_package(CLI11 2.6 CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)

# Nothing here runs for long, so compile time is what counts.
add_compile_options(-O1)

ingot_add_library(ingot_console /)
target_link_libraries(ingot_console PUBLIC ingot_runtime PRIVATE CLI11::CLI11)

function(ingot_add_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  ingot_configure_target(${name})
  ingot_batch_sources(${name})
  target_link_libraries(${name} PRIVATE ingot_console ${ARGN})
endfunction()

ingot_add_program(ingot-run ingot_run nlohmann_json::nlohmann_json)
if(NOT INGOT_RUNTIME_ONLY)
  find_package(indicators CONFIG REQUIRED)
  ingot_add_program(ingot ingot ingot_pipeline indicators::indicators)
endif()
