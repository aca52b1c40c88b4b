# Kernels rely on infinities, NaN and the order of their operations. Flags that give these up, as a
# parent project may set for its own code, are undone for Ingot's.
block()
  get_directory_property(flags COMPILE_OPTIONS)
  foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER ${config} config)
    list(APPEND flags "${CMAKE_CXX_FLAGS_${config}}")
  endforeach()
  if("${CMAKE_CXX_FLAGS};${flags}" MATCHES "-Ofast|-f(fast|finite|unsafe|associative|reciprocal)-math")
    add_compile_options(-fno-fast-math)
  endif()
endblock()
