# A plugin needs one header of Ingot's, and none of its libraries.
add_library(example_plugin MODULE example_plugin.cpp)
target_include_directories(example_plugin PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(example_plugin PRIVATE -Wall -Wextra)
set_target_properties(example_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
