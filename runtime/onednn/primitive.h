// The plumbing that all oneDNN kernels share. Only their .cpp files include this.
#pragma once

#include "runtime/kernels/kernel.h"
#include "runtime/onednn/interface.h"

namespace ingot::onednn {

using Desc = dnnl::memory::desc;

const dnnl::engine& engine();

/// Stands for the team of whichever thread calls oneDNN.
dnnl::threadpool_interop::threadpool_iface* pool();

/// Raises Internal for a type that oneDNN lacks.
dnnl::memory::data_type data_type(ElementType type);

/// A row-major tensor. With `channels_last`, `shape` is [batch, ..., channels] and the descriptor's
/// dimensions are oneDNN's [batch, channels, ...].
Desc plain_desc(const Extents& shape, ElementType type, bool channels_last = false);

/// Where every primitive's attributes start: the caller's scratchpad, and strict f32 arithmetic. It
/// also tells oneDNN the team size for which the next primitives of this thread are made.
dnnl::primitive_attr strict_attributes();

/// False if the descriptor is empty or names one of oneDNN's slow reference implementations.
bool is_optimized(const dnnl::primitive_desc_base& descriptor);

/// Whether the integer gemm is free of 16-bit sums, which could saturate, on this CPU.
bool gemm_sums_in_32_bits();

/// Bytes that tell one layout from another, for a WeightCache.
std::string fingerprint(Desc desc);

/// The bytes of a tensor in the layout that a primitive wants.
Tensor reordered(const Tensor& source, const Desc& plain, const Desc& wanted);

/// The same for a constant, shared through the cache.
std::shared_ptr<const void> pack(WeightCache& cache, const Tensor& source, const Desc& plain,
                                 const Desc& wanted);

/// A primitive with its own stream and memory objects, so that any thread can run it.
class Primitive {
 public:
  explicit Primitive(const dnnl::primitive_desc_base& descriptor);

  /// "onednn:" and the implementation.
  const std::string& name() const { return name_; }

  /// A multiple of kTensorAlignment, so that a kernel can put its own memory behind it.
  std::size_t scratch_bytes() const { return scratch_bytes_; }

  /// Points a DNNL_ARG_ at this memory until it is set again. Allocates only the first time.
  void set(int argument, const void* data);

  /// Gives an argument such as a scale or zero point a value that never changes.
  void set_constant(int argument, const Tensor& values);

  void execute(std::byte* scratch);

 private:
  void add(int argument, const Desc& desc, const void* data);

  dnnl::primitive_desc_base descriptor_;
  dnnl::primitive primitive_;
  dnnl::stream stream_;
  std::string name_;
  std::size_t scratch_bytes_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<Tensor> constants_;
};

}  // namespace ingot::onednn
