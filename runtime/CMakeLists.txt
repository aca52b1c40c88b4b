find_package(dnnl 3.13 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Threads REQUIRED)
ingot_find_library(xxhash xxhash.h)

add_subdirectory(format)
add_subdirectory(api)
add_subdirectory(onednn/helper)

ingot_add_library(ingot_runtime ^api/ ^onednn/helper/)
include(vector_sources.cmake)
ingot_precompile_headers(ingot_runtime)
target_link_libraries(ingot_runtime PRIVATE ingot_schema ingot_external::xxhash ${CMAKE_DL_LIBS})
target_link_libraries(ingot_runtime PUBLIC ingot_compare PRIVATE hwy::hwy Threads::Threads)
target_link_libraries(ingot_runtime PRIVATE $<COMPILE_ONLY:DNNL::dnnl>)
add_dependencies(ingot_runtime ingot_onednn)
# Vector kernels are compiled for SSE2, AVX2 and AVX-512; the targets between them gain little.
target_compile_definitions(ingot_runtime PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
  "INGOT_VERSION=\"${PROJECT_VERSION}\"")
# `#pragma omp simd` needs no library.
target_compile_options(ingot_runtime PRIVATE -fopenmp-simd)

set(INGOT_GCC_SIZE_FLAGS -fno-align-functions -fno-align-jumps -fno-reorder-blocks-and-partition
    CACHE STRING "They spare the runtime padding and unwind tables. clang-tidy does not take them")
# The shared library drops the sections that it does not use, and a batch of sources would be one.
foreach(part ingot_base ingot_ir ingot_compare ingot_runtime)
  target_compile_options(${part} PRIVATE -ffunction-sections -fdata-sections)
  target_compile_options(${part} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:${INGOT_GCC_SIZE_FLAGS}>")
endforeach()
