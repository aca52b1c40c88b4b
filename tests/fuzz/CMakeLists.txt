# docs/testing.md describes the fuzzer. Any build tests its findings; a sanitized one links it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(ingot_fuzz_targets STATIC ${sources})
ingot_configure_target(ingot_fuzz_targets)
target_link_libraries(ingot_fuzz_targets
  PUBLIC ingot_pipeline ingot_test_support ONNX::onnx protobuf::libprotobuf)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(fuzz_test ${sources})
ingot_configure_target(fuzz_test)
target_link_libraries(fuzz_test PRIVATE ingot_fuzz_targets)
add_test(NAME fuzz COMMAND fuzz_test --gtest_brief=1)

add_executable(ingot-fuzz-seeds EXCLUDE_FROM_ALL seeds/main.cpp
  "$<FILTER:$<TARGET_OBJECTS:random_graphs_test>,EXCLUDE,_test\\.cpp|cmake_pch>")
ingot_configure_target(ingot-fuzz-seeds)
target_link_libraries(ingot-fuzz-seeds PRIVATE ingot_fuzz_targets)

# A target in every build, so that it is linted.
file(GLOB sources CONFIGURE_DEPENDS fuzzer/*.cpp)
add_library(ingot_fuzzer OBJECT EXCLUDE_FROM_ALL ${sources})
ingot_configure_target(ingot_fuzzer)
target_link_libraries(ingot_fuzzer PUBLIC ingot_fuzz_targets ingot_schema)

if(INGOT_SANITIZE)
  target_compile_options(ingot_fuzzer PRIVATE -fno-sanitize=all)
  add_executable(ingot-fuzz EXCLUDE_FROM_ALL)
  target_link_libraries(ingot-fuzz PRIVATE ingot_fuzzer)
  target_link_options(ingot-fuzz PRIVATE -fsanitize=fuzzer)
endif()
