find_package(hwy CONFIG REQUIRED)

add_executable(ingot-timer timer.cpp peak.cpp)
ingot_configure_target(ingot-timer)
target_link_libraries(ingot-timer PRIVATE ingot_runtime hwy::hwy)
target_compile_definitions(ingot-timer PRIVATE
  $<TARGET_PROPERTY:ingot_runtime,COMPILE_DEFINITIONS>)
