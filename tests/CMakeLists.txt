find_package(GTest CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

if(NOT INGOT_ONNX_CASES)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import onnx; print(onnx.__path__[0], end='')"
    OUTPUT_VARIABLE onnx_package COMMAND_ERROR_IS_FATAL ANY)
  set(INGOT_ONNX_CASES ${onnx_package}/backend/test/data CACHE PATH "ONNX's own test cases")
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ingot_test_support STATIC ${support_sources})
ingot_configure_target(ingot_test_support)
# Test code runs once, so its compile time is what counts.
target_compile_options(ingot_test_support PUBLIC -O0)
target_link_libraries(ingot_test_support PUBLIC ingot_compare GTest::gtest_main)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "INGOT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";INGOT_ONNX_CASES=\"${INGOT_ONNX_CASES}\";INGOT_TEST_DATA=\"${INGOT_TEST_DATA}\"")

# The program `<folder>_test`, from the sources in that folder and the given libraries.
function(ingot_add_test folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  ingot_configure_target(${folder}_test)
  list(LENGTH sources count)
  if(count GREATER 3)
    ingot_precompile_headers(${folder}_test gtest/gtest.h)
  endif()
  set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${folder}_test PRIVATE ingot_test_support ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

ingot_add_test(base)
ingot_add_test(ir)
ingot_add_test(conformance ingot_exporter ingot_importer ingot_passes ingot_runtime)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
ingot_add_test(importer ingot_importer ingot_exporter ONNX::onnx protobuf::libprotobuf)
ingot_add_test(exporter ingot_exporter ingot_runtime)
ingot_add_test(runtime ingot_runtime hwy::hwy OpenMP::OpenMP_CXX)
add_dependencies(runtime_test example_plugin)
set_source_files_properties(runtime/plugin_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "INGOT_EXAMPLE_PLUGIN=\"$<TARGET_FILE:example_plugin>\"")
ingot_add_test(api Ingot::runtime ingot_exporter ingot_runtime)
add_dependencies(api_test example_plugin)
target_compile_definitions(api_test PRIVATE "INGOT_EXAMPLE_PLUGIN=\"$<TARGET_FILE:example_plugin>\"")

# The kernels again, as CPUs without VNNI or AVX-512 run them.
foreach(isa AVX2 AVX512_CORE)
  add_test(NAME runtime_${isa} COMMAND runtime_test --gtest_brief=1)
  set_tests_properties(runtime_${isa} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${isa})
endforeach()
# Those that stand in for oneDNN's where its helper library is not installed.
foreach(isa ALL AVX2)
  add_test(NAME runtime_without_onednn_${isa} COMMAND runtime_test --gtest_brief=1 --gtest_filter=*StandIn*)
  set_tests_properties(runtime_without_onednn_${isa} PROPERTIES
    ENVIRONMENT "INGOT_ONEDNN=0;ONEDNN_MAX_CPU_ISA=${isa}")
endforeach()
ingot_add_test(passes ingot_passes)
ingot_add_test(pipeline ingot_pipeline)
ingot_add_test(random_graphs ingot_exporter ingot_importer ingot_passes ingot_runtime)
add_test(NAME random_graphs_without_onednn COMMAND random_graphs_test --gtest_filter=*KeepTheirResults)
set_tests_properties(random_graphs_without_onednn PROPERTIES ENVIRONMENT INGOT_ONEDNN=0)
add_subdirectory(fuzz)

add_test(NAME cli COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                          ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(cli PROPERTIES ENVIRONMENT
  "INGOT_BIN=$<TARGET_FILE_DIR:ingot>;INGOT_TEST_DATA=${INGOT_TEST_DATA}")

add_subdirectory(packages)

add_test(NAME bench COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                            ${CMAKE_CURRENT_SOURCE_DIR}/bench)
set_tests_properties(bench PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")

if(INGOT_BUILD_PYTHON)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                               ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}:${CMAKE_CURRENT_SOURCE_DIR}/cli")
endif()
