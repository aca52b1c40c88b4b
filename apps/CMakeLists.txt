find_package(CLI11 2.6 CONFIG REQUIRED)

# Nothing here runs for long, so compile time is what counts.
add_compile_options(-O1)

add_library(ingot_console STATIC
  cli11.cpp console.cpp interruption.cpp limits.cpp table.cpp verdicts.cpp)
ingot_configure_target(ingot_console)
target_link_libraries(ingot_console PUBLIC ingot_runtime CLI11::CLI11)
target_compile_definitions(ingot_console PUBLIC CLI11_COMPILE)

function(ingot_add_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  ingot_configure_target(${name})
  target_link_libraries(${name} PRIVATE ingot_console ${ARGN})
endfunction()

ingot_add_program(ingot-run ingot_run)
if(NOT INGOT_RUNTIME_ONLY)
  find_package(indicators CONFIG REQUIRED)
  ingot_add_program(ingot ingot ingot_pipeline indicators::indicators)
  ingot_precompile_headers(ingot)
endif()
