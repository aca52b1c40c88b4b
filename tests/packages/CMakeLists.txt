# Programs that see only the public headers and the shared library.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_compile_options(-Wall -Wextra -O1)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/c c)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/cpp cpp)
add_executable(many_sessions many_sessions.cpp)
find_package(Threads REQUIRED)
target_link_libraries(many_sessions PRIVATE Ingot::runtime Threads::Threads)

# `make test-packages` runs those in rebuilds/.
foreach(name library archives)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT INGOT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
