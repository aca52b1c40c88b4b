#include "runtime/kernels/recurrent/recurrent.h"

#include <cmath>

#include "runtime/cpu/threads.h"
#include "runtime/kernels/recurrent/cell_update.h"
#include "runtime/kernels/recurrent/gates.h"
#include "runtime/kernels/recurrent/quantized_input.h"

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
        first_gates_(kind == CellKind::GRU && !options.linear_before_reset ? gates_ - 1 : gates_),
        bias_(request, kBias, shape_.directions * gates_ * 2, shape_.hidden),
        peepholes_(request, kPeepholes, shape_.directions * 3, shape_.hidden),
        lengths_(shape_.batch) {
    for (std::int64_t i = 0; request.in.has(kPeepholes) && i < shape_.directions; ++i) {
      rules_[i].peepholes = peepholes_.gate(i * 3);
    }
    const auto add = [&](std::vector<GateWeights>& list, const GateWeights::Source& source) {
      const gemm::Weights* packed = list.emplace_back(request, source).weights();
      if (packed == nullptr || !packed->codes) return;
      product_bytes_ = std::max(product_bytes_, gemm::product_scratch_bytes(*packed));
    };
    const bool is_fixed = !request.in.has(kBias) || request.in.constant(kBias) != nullptr;
    for (std::int64_t i = 0; i < shape_.directions; ++i) {
      add(r_, {kR, FusedRecurrent::kRScale, i, {0, first_gates_}, shape_.hidden});
      if (first_gates_ < gates_) {
        add(last_r_, {kR, FusedRecurrent::kRScale, i, {first_gates_, gates_}, shape_.hidden});
      }
      if (request.in.element(kX) == ElementType::F32) {
        add(w_, {kW, FusedRecurrent::kWScale, i, {0, gates_}, shape_.hidden});
      } else {
        quantized_w_.emplace_back(request, i, width_, is_fixed ? input_bias(i) : nullptr);
        inner_bytes_ = std::max(inner_bytes_, quantized_w_.back().scratch_bytes());
      }
    }
    inner_bytes_ = std::max<std::size_t>(inner_bytes_, thread_count() * product_bytes_);
  }

  std::string name() const override { return "vector:recurrent"; }

  std::size_t scratch_bytes() const override {
    const std::int64_t vectors = (shape_.steps * gates_) + gates_ + 2;
    return inner_bytes_ +
           byte_size(ElementType::F32, Extents{shape_.directions, shape_.batch, vectors, width_});
  }

  void run(Inputs in, Outputs out, std::byte* scratch) override {
    bias_.refresh(in);
    peepholes_.refresh(in);
    for (auto* list : {&w_, &r_, &last_r_}) {
      for (GateWeights& weights : *list) weights.refresh(in);
    }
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
                           shape_.batch * (part + 1) / parts, tasks == 1 && thread_count() > 1,
                           scratch};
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
    /// Its products may take the other threads.
    bool is_alone;
    std::byte* scratch;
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

  const float* input_bias(std::int64_t direction) const {
    return bias_.gate(direction * gates_ * 2);
  }

  void multiply_inputs(Inputs in, std::int64_t direction, std::byte* scratch) {
    if (w_.empty()) {
      quantized_w_[direction].run(in, input_bias(direction), from_input(direction, 0), scratch);
      return;
    }
    gemm::multiply_on_threads(
        w_[direction].product({in[kX].values<float>().data(), shape_.features},
                              shape_.steps * shape_.batch, input_bias(direction),
                              {from_input(direction, 0), gates_ * width_}),
        scratch);
  }

  gemm::Product state_product(const Task& task, const GateWeights& r, const float* states) const {
    return r.product({states, state_stride()}, task.last - task.first,
                     bias_.gate(((task.direction * 2) + 1) * gates_),
                     {from_state(task, task.first), state_stride()});
  }

  void multiply_states(const Task& task, const gemm::Product& product) const {
    if (task.is_alone) return gemm::multiply_on_threads(product, task.scratch);
    gemm::multiply(product, {0, product.weights->panels.count()},
                   task.scratch + (thread_index() * product_bytes_));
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
    const gemm::Product first = state_product(task, r_[task.direction], hidden(task, task.first));
    for (std::int64_t i = 0; i < shape_.steps; ++i) {
      const std::int64_t step = options_.runs_backwards(task.direction) ? shape_.steps - 1 - i : i;
      multiply_states(task, first);
      if (!last_r_.empty()) {
        update(task, step, reset_gru_state);
        multiply_states(task, state_product(task, last_r_[task.direction], cell(task, task.first)));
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
  /// The gates that multiply the hidden state as it is. A GRU may reset it before its last gate.
  std::int64_t first_gates_;
  GateVectors bias_;
  GateVectors peepholes_;
  /// These are by direction. W is in `quantized_w_` if X is u8.
  std::vector<GateWeights> r_;
  std::vector<GateWeights> last_r_;
  std::vector<GateWeights> w_;
  std::vector<QuantizedInputProduct> quantized_w_;
  std::int64_t product_bytes_ = 0;  ///< For each thread.
  std::size_t inner_bytes_ = 0;

  // These belong to the current run.
  std::vector<std::int64_t> lengths_;
  float* states_ = nullptr;
  float* from_input_ = nullptr;
};

std::unique_ptr<Kernel> prepare_layer(const KernelRequest& request, CellKind kind,
                                      const RecurrentOptions& options) {
  std::vector<CellRules> rules(options.direction_count(),
                               {.width = whole_vectors(request.input_shape(kR)[2]),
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
  for (const std::size_t slot :
       {std::size_t{kW}, std::size_t{kR}, FusedRecurrent::kWScale, FusedRecurrent::kRScale}) {
    if (request.in.constant(slot) == nullptr) return nullptr;
  }
  if (!QuantizedInputProduct::suits(request)) return nullptr;
  return prepare_layer(request, fused->cell, fused->options);
}

}  // namespace ingot
