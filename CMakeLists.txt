cmake_minimum_required(VERSION 3.25)
project(Ingot VERSION 0.1.0 LANGUAGES CXX)

option(INGOT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(INGOT_TEST_DATA "" CACHE PATH "A folder of real models and samples, for the tests that need one")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/targets.cmake)

add_subdirectory(ir)
add_subdirectory(importer)
add_subdirectory(passes)
add_subdirectory(runtime)
add_subdirectory(exporter)
add_subdirectory(examples/plugin)

if(INGOT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
