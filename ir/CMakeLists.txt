ingot_add_library(ingot_ir)
ingot_precompile_headers(ingot_ir)
target_link_libraries(ingot_ir PUBLIC ingot_base)
# Folded constants must not depend on whether the target has fused multiply-add.
target_compile_options(ingot_ir PRIVATE -ffp-contract=off)
