#include "ir/ops/fused/layers.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "runtime/cpu/machine.h"
#include "runtime/kernels/attention/attention.h"
#include "runtime/kernels/convolution/kernels.h"
#include "runtime/kernels/convolution/transposed.h"
#include "runtime/kernels/convolution/winograd/convolution.h"
#include "runtime/kernels/elementwise/kernel.h"
#include "runtime/kernels/elementwise/sweep.h"
#include "runtime/kernels/image/fit_picture.h"
#include "runtime/kernels/image/grid_sample.h"
#include "runtime/kernels/image/resize.h"
#include "runtime/kernels/image/roi_align.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/matmul/einsum.h"
#include "runtime/kernels/matmul/matmul.h"
#include "runtime/kernels/movement/movement.h"
#include "runtime/kernels/normalization/normalization.h"
#include "runtime/kernels/pooling/kernels.h"
#include "runtime/kernels/quantization/integer_kernels.h"
#include "runtime/kernels/quantization/kernels.h"
#include "runtime/kernels/recurrent/recurrent.h"
#include "runtime/kernels/reduction/kernels.h"
#include "runtime/onednn/kernels.h"
#include "runtime/onednn/loading.h"

namespace ingot {
namespace {

constexpr KernelFamily kOneDnn = KernelFamily::OneDnn;
constexpr KernelFamily kVector = KernelFamily::Vector;
constexpr TypeSet kF32{ElementType::F32};
constexpr TypeSet kF32AndU8{ElementType::F32, ElementType::U8};

KernelEntry elementwise_entry(ElementType type) {
  return {elementwise::operators_for(type), kVector, {type}, elementwise::prepare};
}

template <auto Prepare>
std::unique_ptr<Kernel> with_helper(const KernelRequest& request) {
  return onednn::is_installed() ? Prepare(request) : nullptr;
}

/// Elsewhere oneDNN imitates bf16, which is slower than f32.
std::unique_ptr<Kernel> prepare_native_bf16(const KernelRequest& request) {
  return machine().has_bf16 && request.in.element(FusedLayer::kWeights) == ElementType::BF16
             ? with_helper<onednn::prepare_bf16_layer>(request)
             : nullptr;
}

std::vector<KernelEntry> layer_entries() {
  return {
      {{"FusedConv"}, kVector, kF32AndU8, convolution::prepare_cropped},

      // Int8 layers, where Ingot's own products beat oneDNN's.
      {{"FusedConv", "FusedMatMul"}, kVector, {ElementType::U8}, integer::prepare_faster_layer},

      {{"FusedConv", "FusedMatMul"}, kOneDnn, kF32, prepare_native_bf16, /*spends_weights=*/true},

      // Convolution and pooling.
      {{"Conv"}, kOneDnn, kF32, with_helper<onednn::prepare_convolution>},
      {{"FusedConv"}, kVector, kF32, winograd::prepare_convolution},
      {{"FusedConv"}, kVector, kF32AndU8, convolution::prepare_direct},
      {{"FusedConv"}, kVector, kF32AndU8, convolution::prepare_depthwise},
      {{"FusedPool"}, kVector, kF32AndU8, prepare_channels_last_pooling},
      {{"FusedConv"}, kOneDnn, kF32AndU8, with_helper<onednn::prepare_fused_layer>},
      {{"Conv", "FusedConv"}, kVector, kF32, convolution::prepare_any_depthwise},
      {{"FusedConv"}, kVector, kF32AndU8, convolution::prepare_grouped},
      {{"AveragePool", "GlobalAveragePool", "GlobalMaxPool"},
       kOneDnn,
       kF32,
       with_helper<onednn::prepare_pooling>},
      {{"MaxPool", "FusedPool"}, kOneDnn, kF32AndU8, with_helper<onednn::prepare_pooling>},
      {{"AveragePool", "MaxPool", "LpPool", "GlobalLpPool"},
       kVector,
       kF32,
       prepare_separable_pooling},
      {{"FusedPool"}, kVector, kF32AndU8, prepare_separable_pooling},

      // Matrix products.
      {{"FusedAttention"}, kVector, kF32, prepare_attention},
      {{"FusedRotary"}, kVector, kF32, prepare_rotary},
      {{"MatMul", "Gemm", "FusedBatchMatMul"}, kOneDnn, kF32, with_helper<onednn::prepare_matmul>},
      {{"MatMul", "FusedBatchMatMul"}, kVector, kF32, matmul::prepare_batched},
      {{"Einsum"}, kOneDnn, kF32, prepare_einsum},
      {{"FusedMatMul"}, kVector, kF32AndU8, matmul::prepare, /*spends_weights=*/true},
      {{"FusedMatMul"}, kOneDnn, kF32AndU8, with_helper<onednn::prepare_fused_layer>},
      {{"FusedWeightsOnlyMatMul"}, kVector, kF32, matmul::prepare_weights_only},

      // Quantized operators and conversions.
      {{"MatMulInteger"}, kOneDnn, {ElementType::U8}, with_helper<onednn::prepare_integer_matmul>},
      {{"MatMulInteger", "QLinearMatMul", "ConvInteger", "QLinearConv"},
       kVector,
       kBytes,
       integer::prepare_onnx_operator},
      {{"FusedConv", "FusedMatMul"}, kVector, {ElementType::U8}, integer::prepare_layer},
      {{"QuantizeLinear"}, kVector, kF32, prepare_linear_quantization},
      {{"DequantizeLinear"}, kVector, kBytes | kTinyIntegers, prepare_linear_quantization},
      {{"DynamicQuantizeLinear"}, kVector, kF32, prepare_dynamic_quantization},
      {{"Cast"}, kVector, kNumbers | kBooleans, prepare_cast},
  };
}

std::vector<KernelEntry> other_entries() {
  return {
      // Normalization and recurrence.
      {{"BatchNormalization"}, kVector, kF32, prepare_batch_normalization},
      {{"GroupNormalization", "InstanceNormalization"}, kVector, kF32, prepare_group_normalization},
      {{"LayerNormalization", "RMSNormalization"}, kVector, kF32, prepare_layer_normalization},
      {{"FusedLayerNormalization", "FusedRMSNormalization"},
       kVector,
       kF32,
       prepare_fused_normalization},
      {{"FusedRowQuantization"}, kVector, kF32, prepare_row_quantization},
      {{"FusedGroupStatistics"}, kVector, kF32, prepare_group_statistics},
      {{"LRN"}, kVector, kF32, prepare_lrn},
      {{"RNN", "GRU", "LSTM"}, kVector, kF32, prepare_recurrent},
      {{"FusedRecurrent"}, kVector, kF32AndU8, prepare_recurrent},

      // Elementwise operators and reductions.
      elementwise_entry(ElementType::F32),
      elementwise_entry(ElementType::I64),
      elementwise_entry(ElementType::I32),
      elementwise_entry(ElementType::Bool),
      {{"Softmax", "LogSoftmax"}, kVector, kF32, reduction::prepare_softmax},
      {{"CumSum"}, kVector, kF32, reduction::prepare_running_sum},
      {{"LpNormalization"}, kVector, kF32, reduction::prepare_lp_normalization},
      {{"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax", "ReduceL1", "ReduceL2",
        "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"},
       kVector,
       kF32,
       reduction::prepare_reduce},
      {{"ArgMax", "ArgMin"}, kVector, kF32, reduction::prepare_arg_extreme},
      {{"FusedElementwise"}, kVector, kF32AndU8, prepare_row_sweep},
      {{"FusedElementwise"}, kVector, kF32AndU8, prepare_sweep},
      {{"Relu", "Clip", "LeakyRelu", "Elu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Swish",
        "Gelu", "Mish"},
       kVector,
       kF32,
       prepare_sweep},

      // Data movement.
      {{"Transpose", "Slice", "Expand", "Tile", "DepthToSpace", "SpaceToDepth"},
       kVector,
       kAllTypes,
       prepare_strided_read},
      {{"Concat"}, kVector, kAllTypes, prepare_concat},
      {{"Split"}, kVector, kAllTypes, prepare_split},
      {{"Pad"}, kVector, kAllTypes, prepare_pad},
      {{"Gather"}, kVector, kAllTypes, prepare_gather},
      {{"FusedEmbedding"}, kVector, {ElementType::I32, ElementType::I64}, prepare_embedding},
      {{"GatherElements", "GatherND", "ScatterElements", "ScatterND"},
       kVector,
       kNumbers | kBooleans,
       prepare_fixed_indices},

      // Resizing and deconvolution.
      {{"Resize"}, kVector, kNumbers | kBooleans, prepare_resize},
      {{"FitPicture"}, kVector, {ElementType::U8}, prepare_fit_picture},
      {{"GridSample"}, kVector, kF32, prepare_grid_sample},
      {{"RoiAlign"}, kVector, kF32, prepare_roi_align},
      {{"FusedConvTranspose"}, kVector, kF32AndU8, prepare_faster_conv_transpose},
      {{"FusedConvTranspose"}, kOneDnn, kF32, with_helper<onednn::prepare_channels_last_tiling>},
      {{"ConvTranspose", "FusedConvTranspose"},
       kOneDnn,
       kF32,
       with_helper<onednn::prepare_tiling_deconvolution>},
      {{"ConvTranspose", "FusedConvTranspose"},
       kOneDnn,
       kF32,
       with_helper<onednn::prepare_deconvolution>},
      {{"ConvTranspose", "FusedConvTranspose"}, kVector, kF32, prepare_phased_conv_transpose},
  };
}

}  // namespace

const std::vector<KernelEntry>& kernel_table() {
  static const std::vector<KernelEntry> table = [] {
    std::vector<KernelEntry> entries = layer_entries();
    std::ranges::move(other_entries(), std::back_inserter(entries));
    return entries;
  }();
  return table;
}

}  // namespace ingot
