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

# Lets ccache work with Clang's precompiled headers.
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")

# Called once all targets exist.
function(ingot_add_fuzzer_counters)
  foreach(folder ir importer passes runtime exporter pipeline)
    if(TARGET ingot_${folder})
      target_compile_options(ingot_${folder} PRIVATE
        -fsanitize-coverage=inline-8bit-counters,pc-table
        -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/coverage-ignorelist.txt)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL ingot_add_fuzzer_counters)
