// A fixture that builds a graph, transforms a copy, and runs both.
#pragma once

#include "ir/ops/convolution/conv.h"
#include "passes/stages.h"
#include "tests/support/tensors.h"

namespace ingot::test {

class RewriteTest : public testing::Test {
 protected:
  /// An input with seeded values in [-1, 1]. The axes in `dynamic` are symbols in the graph.
  Value* input(const std::string& name, const Extents& shape,
               const std::vector<std::size_t>& dynamic = {}, ElementType type = ElementType::F32);
  Value* constant(const Tensor& tensor) { return graph.add_constant(tensor); }
  Value* list(const Extents& numbers) { return constant(Tensor::vector(numbers)); }
  Value* number(float value) { return constant(Tensor::scalar(value)); }
  Value* weights(const Extents& shape, double low = -1, double high = 1);

  /// Nodes are named n1, n2 and so on, and their outputs t1, t2.
  Value* add(const Operator& op, const std::vector<Value*>& inputs, std::size_t outputs = 1);

  /// A 3x3 convolution that keeps the size, with a bias.
  Value* conv(Value* x, std::int64_t maps);
  Value* batch_norm(Value* x);

  /// Outputs are named y, y1, y2 and so on.
  void output(Value* value);

  /// These transform a copy of the graph into `result`, expect it to compute the same, and give its
  /// text with a line break in front, to suit a raw string.
  std::string simplified(const PassOptions& options = {}, Tolerance tolerance = {1e-4, 1e-4});
  std::string optimized(const PassOptions& options = {}, Tolerance tolerance = {1e-4, 1e-4});

  /// The same with calibration on the inputs. The fused graph must agree closely with the graph of
  /// QuantizeLinear pairs, and that with the original to this SQNR.
  std::string quantized(double least_decibels = 30);

  /// Whether some pass declined with this text in its reason.
  bool declined(std::string_view part) const;

  Graph graph;
  Graph result;
  std::vector<Datum> feed;

 private:
  std::string check(Tolerance tolerance) const;

  PassLog log_;
  unsigned seed_ = 0;
};

}  // namespace ingot::test
