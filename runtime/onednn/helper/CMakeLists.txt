# libingot_onednn.so: the only file that links oneDNN. The runtime finds it by its search path.
add_library(ingot_onednn MODULE functions.cpp)
ingot_configure_target(ingot_onednn PRIVATE)
target_link_libraries(ingot_onednn PRIVATE DNNL::dnnl)
set_target_properties(ingot_onednn PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH_USE_LINK_PATH ON)
