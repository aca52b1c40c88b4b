#include "runtime/kernels/elementwise/kernel.h"

#include <map>
#include <numeric>

#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/variadic.h"
#include "runtime/cpu/threads.h"
#include "runtime/kernels/elementwise/loops.h"

namespace ingot::elementwise {
namespace {

struct Meaning {
  Function function;
  /// The work for one element, in additions.
  std::int64_t cost = 1;
};

constexpr std::int64_t kTranscendental = 4;
constexpr std::int64_t kLibraryCall = 32;

const std::map<std::string_view, Meaning>& meanings() {
  static const std::map<std::string_view, Meaning> table{
      {"Add", {Function::Add}},
      {"Sum", {Function::Add}},
      {"Mean", {Function::Add}},
      {"Sub", {Function::Subtract}},
      {"Mul", {Function::Multiply}},
      {"Div", {Function::Divide}},
      {"Pow", {Function::Power, kLibraryCall}},
      {"Min", {Function::Minimum}},
      {"Max", {Function::Maximum}},
      {"PRelu", {Function::PRelu}},
      {"Equal", {Function::Equal}},
      {"Less", {Function::Less}},
      {"LessOrEqual", {Function::LessOrEqual}},
      {"Greater", {Function::Greater}},
      {"GreaterOrEqual", {Function::GreaterOrEqual}},
      {"And", {Function::And}},
      {"Or", {Function::Or}},
      {"Xor", {Function::Xor}},
      {"Not", {Function::Not}},
      {"Where", {Function::Where}},
      {"Abs", {Function::Abs}},
      {"Neg", {Function::Negate}},
      {"Ceil", {Function::Ceil}},
      {"Floor", {Function::Floor}},
      {"Round", {Function::Round}},
      {"Reciprocal", {Function::Reciprocal}},
      {"Sqrt", {Function::Sqrt}},
      {"Exp", {Function::Exp, kTranscendental}},
      {"Log", {Function::Log, kTranscendental}},
      {"Erf", {Function::Erf, kTranscendental}},
      {"Sin", {Function::Sin, kTranscendental}},
      {"Cos", {Function::Cos, kTranscendental}},
      {"Softplus", {Function::Softplus, kTranscendental}},
      {"Softsign", {Function::Softsign}},
      {"IsNaN", {Function::IsNan}},
      {"IsInf", {Function::IsInfinite}},
  };
  return table;
}

std::optional<Function> fixed_power(std::optional<double> exponent) {
  if (exponent == 2) return Function::Square;
  if (exponent == 3) return Function::Cube;
  if (exponent == 4) return Function::FourthPower;
  if (exponent == 0.5) return Function::PowerHalf;
  if (exponent == -0.5) return Function::PowerMinusHalf;
  if (exponent == -1) return Function::Reciprocal;
  if (exponent == -2) return Function::PowerMinusTwo;
  return std::nullopt;
}

Loop find_loop(Function function, ElementType type) {
  const Loop vector = type == ElementType::F32 ? find_vector_loop(function) : nullptr;
  return vector != nullptr ? vector : find_plain_loop(function, type);
}

/// Stand-ins for the index of a node's input.
constexpr std::size_t kResultSoFar = SIZE_MAX;
constexpr std::size_t kInputCount = SIZE_MAX - 1;

/// One sweep over the output. Only variadic operators need several.
struct Sweep {
  Sweep(Loop inner_loop, std::vector<std::size_t> operands, const KernelRequest& request)
      : loop(inner_loop),
        sources(std::move(operands)),
        walk(request.output_shape(), shapes(request)) {}

  std::vector<Extents> shapes(const KernelRequest& request) const {
    std::vector<Extents> all;
    for (const std::size_t source : sources) {
      if (source == kInputCount) {
        all.emplace_back();
      } else {
        all.push_back(source == kResultSoFar ? request.output_shape()
                                             : request.input_shape(source));
      }
    }
    return all;
  }

  Loop loop;
  std::vector<std::size_t> sources;
  BroadcastLoop walk;
};

class ElementwiseKernel final : public Kernel {
 public:
  ElementwiseKernel(std::vector<Sweep> sweeps, std::int64_t cost, const KernelRequest& request)
      : sweeps_(std::move(sweeps)),
        cost_(cost * std::ssize(sweeps_)),
        reusable_(find_reusable(request)) {}

  std::string name() const override { return "vector:elementwise"; }
  std::optional<std::size_t> reusable_input() const override { return reusable_; }

  void run(Inputs in, Outputs out, std::byte* /*scratch*/) override {
    // Threads get whole cache lines, even of bools.
    constexpr std::int64_t kBlock = kTensorAlignment;
    const std::int64_t size = sweeps_.front().walk.size();
    const auto input_count = static_cast<float>(in.size());
    void* output = out[0].mutable_data();
    const auto address = [&](std::size_t source) -> const void* {
      if (source == kInputCount) return &input_count;
      return source == kResultSoFar ? output : static_cast<const void*>(in[source].data());
    };
    parallel_for((size + kBlock - 1) / kBlock, kBlock * cost_,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (const Sweep& sweep : sweeps_) {
                     LoopData data{{}, output};
                     std::ranges::transform(sweep.sources, data.inputs.begin(), address);
                     sweep.loop(sweep.walk, data, begin * kBlock, std::min(end * kBlock, size));
                   }
                 });
  }

 private:
  /// Only the first sweep reads its inputs before the output is written.
  std::optional<std::size_t> find_reusable(const KernelRequest& request) const {
    for (const std::size_t i : sweeps_.front().sources) {
      if (request.in.constant(i) == nullptr && request.in.element(i) == request.out[0].element &&
          element_count(request.input_shape(i)) == sweeps_.front().walk.size()) {
        return i;
      }
    }
    return std::nullopt;
  }

  std::vector<Sweep> sweeps_;
  std::int64_t cost_;
  std::optional<std::size_t> reusable_;
};

std::vector<Sweep> variadic_sweeps(Loop loop, const KernelRequest& request) {
  std::vector<Sweep> sweeps;
  for (std::size_t i = 1; i < request.in.size(); ++i) {
    sweeps.emplace_back(loop, std::vector{i == 1 ? 0 : kResultSoFar, i}, request);
  }
  if (request.op.is<Mean>()) {
    sweeps.emplace_back(find_vector_loop(Function::Divide), std::vector{kResultSoFar, kInputCount},
                        request);
  }
  return sweeps;
}

}  // namespace

std::vector<std::string_view> operators_for(ElementType type) {
  std::vector<std::string_view> names;
  for (const auto& [name, meaning] : meanings()) {
    // Input 0 of Where is its condition.
    const bool allowed = meaning.function == Function::Where
                             ? type == ElementType::Bool
                             : name != Mean::kName || type == ElementType::F32;
    if (allowed && find_loop(meaning.function, type) != nullptr) names.push_back(name);
  }
  return names;
}

std::unique_ptr<Kernel> prepare(const KernelRequest& request) {
  Meaning meaning = meanings().at(request.op.name());
  std::vector<std::size_t> sources(request.in.size());
  std::iota(sources.begin(), sources.end(), 0);
  if (meaning.function == Function::Power) {
    if (const std::optional<Function> power = fixed_power(request.in.scalar(1))) {
      meaning = {*power};
      sources.pop_back();
    } else if (request.in.element(1) != request.in.element(0)) {
      return nullptr;
    }
  }
  const auto* infinite = request.op.as<IsInf>();
  if (infinite != nullptr && (!infinite->detect_negative || !infinite->detect_positive))
    return nullptr;

  const Loop loop = find_loop(meaning.function, request.in.element(sources.back()));
  const bool variadic = request.op.signature().inputs.most == kVariadic;
  if (loop == nullptr || (variadic && sources.size() == 1)) return nullptr;
  return std::make_unique<ElementwiseKernel>(
      variadic ? variadic_sweeps(loop, request) : std::vector{Sweep(loop, sources, request)},
      meaning.cost, request);
}

}  // namespace ingot::elementwise
