ingot_add_library(ingot_passes)
target_link_libraries(ingot_passes PUBLIC ingot_ir)
# The same model must give the same file, whether or not the target has fused multiply-add.
target_compile_options(ingot_passes PRIVATE -ffp-contract=off)
