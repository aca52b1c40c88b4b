#include "runtime/onednn/primitive.h"

#include "runtime/cpu/threads.h"

namespace ingot::onednn {
namespace {

struct TeamAsPool final : dnnl::threadpool_interop::threadpool_iface {
  int get_num_threads() const override { return thread_count(); }
  bool get_in_parallel() const override { return is_in_share(); }
  std::uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& work) override {
    ingot::parallel_for(count, INT32_MAX, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) work(static_cast<int>(i), count);
    });
  }
};

}  // namespace

dnnl::threadpool_interop::threadpool_iface* pool() {
  // Never destroyed, since a session may run while the process exits.
  static auto* const team = new TeamAsPool;
  return team;
}

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::memory::data_type data_type(ElementType type) {
  switch (type) {
    case ElementType::F32:
      return dnnl::memory::data_type::f32;
    case ElementType::BF16:
      return dnnl::memory::data_type::bf16;
    case ElementType::I32:
      return dnnl::memory::data_type::s32;
    case ElementType::U8:
      return dnnl::memory::data_type::u8;
    case ElementType::I8:
      return dnnl::memory::data_type::s8;
    default:
      internal_fault("oneDNN has no type for {}", type);
  }
}

Desc plain_desc(const Extents& shape, ElementType type, bool channels_last) {
  const std::int64_t rank = std::ssize(shape);
  const Permutation order = channels_last ? to_channels_first(rank) : identity_permutation(rank);
  return {permute(shape, order), data_type(type), permute(strides_of(shape), order)};
}

dnnl::primitive_attr strict_attributes() {
  dnnl::dnnl_threadpool_interop_set_max_concurrency(thread_count());
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

bool is_optimized(const dnnl::primitive_desc_base& descriptor) {
  return descriptor &&
         std::string_view(descriptor.impl_info_str()).find("ref") == std::string::npos;
}

bool gemm_sums_in_32_bits() {
  const auto needed = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_vnni);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

std::string fingerprint(Desc desc) {
  const std::vector<std::uint8_t> blob = desc.get_blob();
  return {blob.begin(), blob.end()};
}

Tensor reordered(const Tensor& source, const Desc& plain, const Desc& wanted) {
  if (plain == wanted) return source;
  Tensor target =
      Tensor::uninitialized(ElementType::U8, {static_cast<std::int64_t>(wanted.get_size())});
  Primitive reorder(
      dnnl::reorder::primitive_desc(engine(), plain, engine(), wanted, strict_attributes()));
  reorder.set(DNNL_ARG_FROM, source.data());
  reorder.set(DNNL_ARG_TO, target.mutable_data());
  reorder.execute(allocate_aligned(reorder.scratch_bytes()).get());
  return target;
}

std::shared_ptr<const void> pack(WeightCache& cache, const Tensor& source, const Desc& plain,
                                 const Desc& wanted) {
  const auto packed = cache.get(source, fingerprint(plain) + fingerprint(wanted),
                                [&] { return reordered(source, plain, wanted); });
  return {packed, packed->data()};
}

Primitive::Primitive(const dnnl::primitive_desc_base& descriptor)
    : descriptor_(descriptor),
      primitive_(descriptor.get()),
      stream_(dnnl::threadpool_interop::make_stream(engine(), pool())),
      name_(std::string("onednn:") + descriptor.impl_info_str()),
      scratch_bytes_((descriptor.scratchpad_desc().get_size() + kTensorAlignment - 1) /
                     kTensorAlignment * kTensorAlignment) {}

void Primitive::add(int argument, const Desc& desc, const void* data) {
  memories_.emplace_back(desc, engine(), const_cast<void*>(data));
  arguments_.push_back({argument, memories_.back().get()});
}

void Primitive::set(int argument, const void* data) {
  const auto found = std::ranges::find(arguments_, argument, &dnnl_exec_arg_t::arg);
  if (found == arguments_.end()) {
    add(argument, descriptor_.query_md(dnnl::query::exec_arg_md, argument), data);
  } else {
    memories_[found - arguments_.begin()].set_data_handle(const_cast<void*>(data));
  }
}

void Primitive::set_constant(int argument, const Tensor& values) {
  constants_.push_back(values.owned());
  add(argument, plain_desc({values.size()}, values.type()), constants_.back().data());
}

void Primitive::execute(std::byte* scratch) {
  if (scratch_bytes_ > 0) set(DNNL_ARG_SCRATCHPAD, scratch);
  const dnnl_status_t status = dnnl::dnnl_primitive_execute(
      primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()), arguments_.data());
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success) {
    internal_fault("{} failed with status {}", name_, static_cast<int>(status));
  }
}

}  // namespace ingot::onednn
