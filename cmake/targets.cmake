# How a folder becomes a target.

find_program(INGOT_CCACHE ccache)
if(INGOT_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${INGOT_CCACHE})
endif()
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  # Otherwise it would cache nothing that uses a precompiled header.
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER CCACHE_SLOPPINESS=pch_defines,time_macros)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # It takes `c++` for Clang, whose precompiled headers no other checkout can share.
    list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER CCACHE_COMPILERTYPE=gcc)
  endif()
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env)
endif()

# Whatever has to be generated before the sources can be parsed.
add_custom_target(ingot_generated)

# With PRIVATE, the target's users do not see Ingot's own headers.
function(ingot_configure_target target)
  set(scope ${ARGN} PUBLIC)
  list(GET scope 0 scope)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wnon-virtual-dtor
                                           -Wno-missing-field-initializers)
endfunction()

# Precompiles the standard headers, the core of ir/ and the headers that follow the target's name.
# Parsing them is otherwise half of the time of the compiler and of clang-tidy.
function(ingot_precompile_headers target)
  set(headers algorithm array chrono cmath filesystem format functional map memory numeric optional
      ranges set span string unordered_map variant vector)
  # A precompiled header raises no warning, so ir/ reads its own as usual.
  if(NOT target STREQUAL ingot_ir)
    list(APPEND headers ir/convert.h ir/graph.h)
  endif()
  list(APPEND headers ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# Most of the compiler's time goes into templates that the sources share, so it takes many at once.
# No two sources of the target may define one name, even in an unnamed namespace.
function(ingot_batch_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${INGOT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 36)
endfunction()

# A static library of every source file in and below the current folder, but for those that match
# a regular expression after its name.
function(ingot_add_library target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(pattern IN LISTS ARGN)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_library(${target} STATIC ${sources})
  ingot_configure_target(${target})
  ingot_batch_sources(${target})
endfunction()

# For a library that ships no CMake package: makes the target `ingot_external::<name>`.
function(ingot_find_library name header)
  find_path(INGOT_${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(INGOT_${name}_LIBRARY ${name} REQUIRED)
  add_library(ingot_external::${name} UNKNOWN IMPORTED)
  set_target_properties(ingot_external::${name} PROPERTIES
    IMPORTED_LOCATION ${INGOT_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${INGOT_${name}_INCLUDE_DIR})
endfunction()
