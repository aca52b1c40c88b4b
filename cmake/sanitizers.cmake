# With INGOT_SANITIZE, one Clang build serves both the sanitized tests and the fuzzer.

option(INGOT_SANITIZE "Build with AddressSanitizer, UBSan and the fuzzer's counters (Clang)" OFF)
if(NOT INGOT_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "INGOT_SANITIZE needs Clang; `make test-sanitized` installs it")
endif()

# UBSan's checks of each pointer add a third to the build. AddressSanitizer sees the bad accesses.
set(sanitizers -fsanitize=address,undefined
               -fno-sanitize=alignment,function,null,object-size,pointer-overflow,vptr)
add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only)
add_link_options(${sanitizers})
# An index past a span or a vector often stays inside the allocation, where no sanitizer sees it.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# Precompiled headers save a second a file. These lines let ccache work with them.
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
if(INGOT_CCACHE AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL INGOT_CCACHE)
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER sloppiness=pch_defines,time_macros)
endif()

# Called once all targets exist.
function(ingot_finish_sanitized_targets)
  set(standard_headers algorithm array chrono cmath filesystem format functional list map memory
      numeric optional ranges set span string unordered_map variant vector)
  list(TRANSFORM standard_headers REPLACE ".+" "<\\0>")

  foreach(folder ir importer passes runtime exporter pipeline)
    if(TARGET ingot_${folder})
      target_precompile_headers(ingot_${folder} PRIVATE ${standard_headers})
      target_compile_options(ingot_${folder} PRIVATE
        -fsanitize-coverage=inline-8bit-counters,pc-table
        -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/coverage-ignorelist.txt)
    endif()
  endforeach()

  if(TARGET ingot_test_support)
    get_directory_property(test_targets DIRECTORY tests BUILDSYSTEM_TARGETS)
    list(FILTER test_targets INCLUDE REGEX "_test$")
    foreach(target IN LISTS test_targets)
      target_precompile_headers(${target} PRIVATE ${standard_headers} <gtest/gtest.h>)
    endforeach()
  endif()
endfunction()
cmake_language(DEFER CALL ingot_finish_sanitized_targets)
