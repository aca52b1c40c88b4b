#include "runtime/kernels/recurrent/recurrent.h"

#include <cmath>

#include "runtime/kernels/recurrent/cell_update.h"
#include "runtime/kernels/recurrent/packed_operand.h"
#include "runtime/kernels/recurrent/panel_product.h"
#include "runtime/kernels/recurrent/quantized_input.h"
#include "runtime/kernels/recurrent/small_weights.h"
#include "runtime/kernels/threads.h"

namespace ingot {
namespace {

using enum RecurrentOptions::Input;
using enum RecurrentOptions::Output;

/// About this many multiply-adds take as long as `parallel_for` counts for one element.
constexpr std::int64_t kProductsPerElement = 8;
/// A thread takes no fewer samples, since they share each pass over the weights.
constexpr std::int64_t kSamplesPerTask = 4;

/// First multiplies all steps by W, and then walks through them with R.
class RecurrentKernel final : public Kernel {
 public:
  RecurrentKernel(const KernelRequest& request, CellKind kind, const RecurrentOptions& options,
                  std::vector<CellRules> rules)
      : kind_(kind),
        options_(options),
        shape_(options, request.input_shape(kX), request.input_shape(kR)),
        rules_(std::move(rules)),
        gates_(gate_count(kind)),
        width_(rules_.front().width),
        gate_panels_(width_ / panel_lanes()),
        r_(request, kR, shape_.directions * gates_, shape_.hidden, shape_.hidden),
        bias_(request, kBias, shape_.directions * gates_ * 2, shape_.hidden, 1),
        peepholes_(request, kPeepholes, shape_.directions * 3, shape_.hidden, 1),
        lengths_(shape_.batch) {
    for (std::int64_t i = 0; request.in.has(kPeepholes) && i < shape_.directions; ++i) {
      rules_[i].peepholes = peepholes_.block(i * 3);
    }
    if (request.in.element(kR) == ElementType::I8) {
      r_scales_.emplace(request, FusedRecurrent::kRScale, gates_, shape_.hidden, 1);
    }
    if (request.in.element(kW) == ElementType::F32) {
      w_.emplace(request, kW, shape_.directions * gates_, shape_.hidden, shape_.features);
      return;
    }
    const bool is_fixed = !request.in.has(kBias) || request.in.constant(kBias) != nullptr;
    for (std::int64_t i = 0; i < shape_.directions; ++i) {
      quantized_w_.emplace_back(request, i, width_, is_fixed ? input_bias(i) : nullptr);
      inner_bytes_ = std::max(inner_bytes_, quantized_w_.back().scratch_bytes());
    }
  }

  std::string name() const override { return "vector:recurrent"; }

  std::size_t scratch_bytes() const override {
    const std::int64_t vectors = (shape_.steps * gates_) + gates_ + 2;
    return inner_bytes_ +
           byte_size(ElementType::F32, Extents{shape_.directions, shape_.batch, vectors, width_});
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    for (PackedOperand* operand : {&r_, &bias_, &peepholes_}) operand->refresh(in);
    if (w_) w_->refresh(in);
    if (r_scales_) r_scales_->refresh(in);
    for (std::int64_t i = 0; i < shape_.batch; ++i) lengths_[i] = shape_.length(in, i);
    states_ = reinterpret_cast<float*>(scratch + inner_bytes_);
    from_input_ = states_ + (shape_.directions * shape_.batch * state_stride());

    for (std::int64_t direction = 0; direction < shape_.directions; ++direction) {
      multiply_inputs(in, direction, scratch);
    }
    const std::int64_t parts =
        std::clamp<std::int64_t>(shape_.batch / kSamplesPerTask, 1, thread_count());
    const std::int64_t tasks = shape_.directions * parts;
    const std::int64_t cost = out[kY].size() / tasks * gates_ * width_ / kProductsPerElement;
    parallel_for(tasks, cost, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t part = task % parts;
        const Task samples{task / parts, shape_.batch * part / parts,
                           shape_.batch * (part + 1) / parts, tasks == 1};
        load_states(samples, in);
        run_steps(samples, out[kY].mutable_values<float>().data());
        store_states(samples, out);
      }
    });
  }

 private:
  /// The samples [first, last) in one direction.
  struct Task {
    std::int64_t direction;
    std::int64_t first;
    std::int64_t last;
    bool is_alone;
  };

  /// Each sample has its hidden state, its cell state and its product with R.
  std::int64_t state_stride() const { return (2 + gates_) * width_; }
  float* hidden(const Task& task, std::int64_t sample) const {
    return states_ + (((task.direction * shape_.batch) + sample) * state_stride());
  }
  float* cell(const Task& task, std::int64_t sample) const { return hidden(task, sample) + width_; }
  float* from_state(const Task& task, std::int64_t sample) const {
    return cell(task, sample) + width_;
  }
  float* from_input(std::int64_t direction, std::int64_t x_row) const {
    return from_input_ + (((direction * shape_.steps * shape_.batch) + x_row) * gates_ * width_);
  }

  void multiply(const PanelProduct& product, std::int64_t first_gate, std::int64_t last_gate,
                bool may_split) const {
    const std::int64_t first = first_gate * gate_panels_;
    const std::int64_t cost =
        product.rows * product.depth * (width_ / gate_panels_) / kProductsPerElement;
    parallel_for((last_gate - first_gate) * gate_panels_, may_split ? cost : 0,
                 [&](std::int64_t begin, std::int64_t end) {
                   multiply_panels(product, first + begin, first + end);
                 });
  }

  const float* input_bias(std::int64_t direction) const {
    return bias_.block(direction * gates_ * 2);
  }

  void multiply_inputs(Inputs in, std::int64_t direction, std::byte* scratch) {
    if (!w_) {
      quantized_w_[direction].run(in, input_bias(direction), from_input(direction, 0), scratch);
      return;
    }
    multiply({in[kX].values<float>().data(), shape_.features, shape_.steps * shape_.batch,
              shape_.features, w_->block(direction * gates_), input_bias(direction),
              from_input(direction, 0), gates_ * width_},
             0, gates_, /*may_split=*/true);
  }

  void multiply_states(const Task& task, const float* states, std::int64_t first_gate,
                       std::int64_t last_gate) const {
    PanelProduct product{states,
                         state_stride(),
                         task.last - task.first,
                         shape_.hidden,
                         nullptr,
                         bias_.block(((task.direction * 2) + 1) * gates_),
                         from_state(task, task.first),
                         state_stride()};
    if (r_scales_) {
      product.codes = r_.block<std::int8_t>(task.direction * gates_);
      product.scales = r_scales_->block(0);
    } else {
      product.weights = r_.block(task.direction * gates_);
    }
    multiply(product, first_gate, last_gate, task.is_alone);
  }

  /// Leaves alone the samples that are shorter than the step.
  void update(const Task& task, std::int64_t step,
              void (*work)(const CellRules&, const CellStep&)) const {
    for (std::int64_t i = task.first; i < task.last; ++i) {
      if (step >= lengths_[i]) continue;
      work(rules_[task.direction], {from_input(task.direction, shape_.x_row(step, i)),
                                    from_state(task, i), hidden(task, i), cell(task, i)});
    }
  }

  void run_steps(const Task& task, float* y) const {
    const auto update_cell = std::array{update_rnn, update_gru, update_lstm}[std::size_t(kind_)];
    const bool resets_first = kind_ == CellKind::GRU && !options_.linear_before_reset;
    for (std::int64_t i = 0; i < shape_.steps; ++i) {
      const std::int64_t step = options_.runs_backwards(task.direction) ? shape_.steps - 1 - i : i;
      multiply_states(task, hidden(task, task.first), 0, resets_first ? gates_ - 1 : gates_);
      if (resets_first) {
        update(task, step, reset_gru_state);
        multiply_states(task, cell(task, task.first), gates_ - 1, gates_);
      }
      update(task, step, update_cell);
      for (std::int64_t sample = task.first; sample < task.last; ++sample) {
        write(hidden(task, sample), step < lengths_[sample],
              y + shape_.y_offset(step, task.direction, sample));
      }
    }
  }

  void write(const float* state, bool is_valid, float* target) const {
    if (is_valid) {
      std::copy_n(state, shape_.hidden, target);
    } else {
      std::fill_n(target, shape_.hidden, 0.0F);
    }
  }

  void load_states(const Task& task, Inputs in) const {
    for (std::int64_t i = task.first; i < task.last; ++i) {
      std::fill_n(hidden(task, i), 2 * width_, 0.0F);
      for (const auto& [slot, state] :
           {std::pair(kInitialHidden, hidden(task, i)), std::pair(kInitialCell, cell(task, i))}) {
        if (!in.has(slot)) continue;
        std::copy_n(&in[slot].bits<float>()[shape_.state_offset(task.direction, i)], shape_.hidden,
                    state);
      }
    }
  }

  void store_states(const Task& task, Outputs out) const {
    for (std::int64_t i = task.first; i < task.last; ++i) {
      for (const auto& [slot, state] :
           {std::pair(kFinalHidden, hidden(task, i)), std::pair(kFinalCell, cell(task, i))}) {
        if (!out.has(slot)) continue;
        write(state, lengths_[i] > 0,
              &out[slot].mutable_bits<float>()[shape_.state_offset(task.direction, i)]);
      }
    }
  }

  CellKind kind_;
  RecurrentOptions options_;
  RecurrentShape shape_;
  std::vector<CellRules> rules_;  ///< By direction.
  std::int64_t gates_;
  std::int64_t width_;
  std::int64_t gate_panels_;
  PackedOperand r_;
  PackedOperand bias_;
  PackedOperand peepholes_;
  /// Only for f32 weights.
  std::optional<PackedOperand> w_;
  /// Only for int8 weights.
  std::vector<QuantizedInputProduct> quantized_w_;
  std::optional<PackedOperand> r_scales_;
  std::size_t inner_bytes_ = 0;

  // These belong to the current run.
  std::vector<std::int64_t> lengths_;
  float* states_ = nullptr;
  float* from_input_ = nullptr;
};

std::unique_ptr<Kernel> prepare_layer(const KernelRequest& request, CellKind kind,
                                      const RecurrentOptions& options) {
  std::vector<CellRules> rules(
      options.direction_count(),
      {.width = ceil_divide(request.input_shape(kR)[2], panel_lanes()) * panel_lanes(),
       .clip = options.clip.value_or(INFINITY),
       .linear_before_reset = options.linear_before_reset,
       .input_forget = options.input_forget});
  for (std::int64_t direction = 0; direction < options.direction_count(); ++direction) {
    const std::vector<GateFunction> functions = options.gate_functions(kind, direction);
    if (!std::ranges::all_of(functions, has_vector_form)) return nullptr;
    std::ranges::copy(functions, rules[direction].functions.begin());
  }
  return std::make_unique<RecurrentKernel>(request, kind, options, std::move(rules));
}

}  // namespace

std::unique_ptr<Kernel> prepare_recurrent(const KernelRequest& request) {
  const auto* fused = request.op.as<FusedRecurrent>();
  if (fused == nullptr) {
    const FusedRecurrent op = FusedRecurrent::of(request.op).value();
    return prepare_layer(request, op.cell, op.options);
  }
  if (!QuantizedInputProduct::suits(request)) return nullptr;
  const SmallWeights expanded(request.in);
  return prepare_layer({request.op, expanded.operands(), request.out, request.weights}, fused->cell,
                       fused->options);
}

}  // namespace ingot
