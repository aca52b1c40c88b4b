// The functions of oneDNN's C interface that Ingot calls. Only the helper library links oneDNN, and
// hands them over in a table.
#pragma once

#include <dnnl.h>
#include <dnnl_threadpool.h>

#if DNNL_CPU_RUNTIME != DNNL_RUNTIME_THREADPOOL
#error "Ingot needs a oneDNN that was built with ONEDNN_CPU_RUNTIME=THREADPOOL"
#endif

// NOLINTBEGIN(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)
#define INGOT_ONEDNN_FUNCTIONS(X)                     \
  X(dnnl_convolution_forward_primitive_desc_create)   \
  X(dnnl_deconvolution_forward_primitive_desc_create) \
  X(dnnl_engine_create)                               \
  X(dnnl_engine_destroy)                              \
  X(dnnl_get_effective_cpu_isa)                       \
  X(dnnl_matmul_primitive_desc_create)                \
  X(dnnl_memory_create_v2)                            \
  X(dnnl_memory_desc_clone)                           \
  X(dnnl_memory_desc_create_with_strides)             \
  X(dnnl_memory_desc_create_with_tag)                 \
  X(dnnl_memory_desc_destroy)                         \
  X(dnnl_memory_desc_equal)                           \
  X(dnnl_memory_desc_get_blob)                        \
  X(dnnl_memory_desc_get_size_v2)                     \
  X(dnnl_memory_desc_query)                           \
  X(dnnl_memory_desc_query_v2)                        \
  X(dnnl_memory_destroy)                              \
  X(dnnl_memory_set_data_handle_v2)                   \
  X(dnnl_pooling_forward_primitive_desc_create)       \
  X(dnnl_post_ops_append_binary)                      \
  X(dnnl_post_ops_append_eltwise)                     \
  X(dnnl_post_ops_append_sum)                         \
  X(dnnl_post_ops_create)                             \
  X(dnnl_post_ops_destroy)                            \
  X(dnnl_post_ops_len)                                \
  X(dnnl_primitive_attr_create)                       \
  X(dnnl_primitive_attr_destroy)                      \
  X(dnnl_primitive_attr_set_fpmath_mode_v2)           \
  X(dnnl_primitive_attr_set_post_ops)                 \
  X(dnnl_primitive_attr_set_scales_mask)              \
  X(dnnl_primitive_attr_set_scratchpad_mode)          \
  X(dnnl_primitive_attr_set_zero_points_mask)         \
  X(dnnl_primitive_create)                            \
  X(dnnl_primitive_desc_destroy)                      \
  X(dnnl_primitive_desc_query)                        \
  X(dnnl_primitive_desc_query_md)                     \
  X(dnnl_primitive_destroy)                           \
  X(dnnl_primitive_execute)                           \
  X(dnnl_reorder_primitive_desc_create)               \
  X(dnnl_stream_destroy)                              \
  X(dnnl_threadpool_interop_gemm_u8s8s32)             \
  X(dnnl_threadpool_interop_set_max_concurrency)      \
  X(dnnl_threadpool_interop_sgemm)                    \
  X(dnnl_threadpool_interop_stream_create)

namespace ingot::onednn {

struct Functions {
#define INGOT_MEMBER(name) decltype(&::name) name;
  INGOT_ONEDNN_FUNCTIONS(INGOT_MEMBER)
#undef INGOT_MEMBER
};

#define INGOT_NAME(name) #name " "
#define INGOT_NUMBER(number) INGOT_NAME(number)
/// Tells the table of one build from that of another.
inline constexpr const char* kTableKey = INGOT_NUMBER(DNNL_VERSION_MAJOR)
    INGOT_NUMBER(DNNL_VERSION_MINOR) INGOT_ONEDNN_FUNCTIONS(INGOT_NAME);
#undef INGOT_NUMBER
#undef INGOT_NAME
// NOLINTEND(cppcoreguidelines-macro-usage, bugprone-macro-parentheses)

}  // namespace ingot::onednn

/// All that the helper exports. Null for another key than its own.
extern "C" [[gnu::visibility("default")]] const ingot::onednn::Functions* ingot_onednn_functions(
    const char* key);
