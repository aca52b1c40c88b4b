#include "ir/ops/linear/einsum.h"

#include "base/stop.h"
#include "ir/convert.h"
#include "ir/ops/linear/einsum_equation.h"

namespace ingot {
namespace {

template <class T>
Tensor sum_products(const EinsumEquation& equation, Inputs in, const Extents& shape) {
  std::vector<std::vector<T>> operands;
  std::vector<Extents> strides;
  for (std::size_t i = 0; i < in.size(); ++i) {
    operands.push_back(to_vector<T>(in[i]));
    strides.push_back(equation.strides(i, in[i].shape()));
  }
  Extents output_strides = strides_of(shape);
  output_strides.resize(equation.sizes.size());

  Tensor result = Tensor::zeros(element_type_of<T>(), shape);
  const std::span<T> sums = result.mutable_values<T>();
  const Extents sizes = *to_extents(equation.sizes);
  for_each_index(sizes, [&](const Extents& index) {
    StopScope::check();
    T term = 1;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      term *= operands[i][offset_of(index, strides[i])];
    }
    sums[offset_of(index, output_strides)] += term;
  });
  return result;
}

}  // namespace

Types Einsum::infer(const Operands& in) const {
  in.require_same_element();
  std::vector<Dims> shapes;
  for (std::size_t i = 0; i < in.size(); ++i) shapes.push_back(in.dims(i));
  const EinsumEquation parsed(equation, shapes);
  return {{in.element(0), permute(parsed.sizes, parsed.output)}};
}

void Einsum::evaluate(Inputs in, Outputs out) const {
  std::vector<Dims> shapes;
  for (std::size_t i = 0; i < in.size(); ++i) shapes.push_back(to_dims(in[i].shape()));
  const EinsumEquation parsed(equation, shapes);
  const auto sum =
      kFloats.contains(in[0].type()) ? sum_products<double> : sum_products<std::uint64_t>;
  convert_into(sum(parsed, in, out[0].shape()), out[0]);
}

}  // namespace ingot
