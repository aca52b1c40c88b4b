ingot_add_library(ingot_compare)
target_link_libraries(ingot_compare PUBLIC ingot_ir)
# A verdict must not depend on whether the target has fused multiply-add.
target_compile_options(ingot_compare PRIVATE -ffp-contract=off)
