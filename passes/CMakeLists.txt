find_package(Eigen3 CONFIG REQUIRED)

ingot_add_library(ingot_passes)
ingot_precompile_headers(ingot_passes)
target_link_libraries(ingot_passes PUBLIC ingot_ir PRIVATE Eigen3::Eigen)
# The same model must give the same file, whether or not the target has fused multiply-add.
target_compile_options(ingot_passes PRIVATE -ffp-contract=off)
