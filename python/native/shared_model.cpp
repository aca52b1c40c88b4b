#include "python/native/shared_model.h"

#include <nanobind/stl/string.h>

#include "ir/dim_labels.h"
#include "ir/source_facts.h"
#include "python/native/arrays.h"
#include "runtime/frozen_inputs.h"

namespace ingot::python {
namespace {

/// A number, the label of the input's axis that it equals, or None.
nb::object describe_dim(const Dim& dim, const Graph& graph) {
  if (dim.is_number()) return nb::int_(dim.number());
  const std::string label = input_label(graph, dim);
  return label.empty() ? nb::none() : nb::cast(label);
}

/// Where the size is not known to be a number, what the file declares comes first.
nb::list describe_shape(const Type& type, std::optional<DeclaredShape> declared,
                        const Graph& graph) {
  nb::list shape;
  if (type.is_sequence || (!type.shape && !declared)) return shape;
  const Dims dims = type.shape ? *type.shape : Dims(declared->dims.size());
  if (declared && declared->dims.size() != dims.size()) declared.reset();
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const bool takes_declared = declared && !dims[axis].is_number();
    if (takes_declared && !declared->labels[axis].empty()) {
      shape.append(declared->labels[axis]);
    } else {
      const bool is_declared_number = takes_declared && declared->dims[axis].is_number();
      shape.append(describe_dim(is_declared_number ? declared->dims[axis] : dims[axis], graph));
    }
  }
  return shape;
}

nb::tuple describe_port(const std::string& name, const Type& type, const nb::list& shape) {
  return nb::make_tuple(name, static_cast<int>(type.element), type.is_sequence, type.is_optional,
                        shape);
}

Datum borrow_datum(nb::handle value, ElementType element) {
  if (value.is_none()) return {};
  if (!nb::isinstance<nb::list>(value)) return borrow_tensor(value);
  Sequence sequence{element};
  for (const nb::handle item : value) sequence.items.push_back(borrow_tensor(item));
  return sequence;
}

Datum deep_copy(const Datum& datum) {
  if (datum.is_none()) return {};
  if (datum.is_tensor()) return datum.tensor().clone();
  Sequence sequence{datum.sequence().element};
  for (const Tensor& item : datum.sequence().items) sequence.items.push_back(item.clone());
  return sequence;
}

/// For each output, whether a layer writes it anew in every run, and nothing shares its elements.
std::vector<bool> exclusive_outputs(const Graph& graph) {
  // What follows from constants and shapes alone may be kept with the model or a plan.
  std::vector<bool> is_fed(graph.value_id_limit());
  for (const GraphInput& input : graph.inputs()) is_fed[input.value->id()] = !input.default_value;
  const auto reads_shape = [](const Node* node) { return node->op().has(Trait::ReadsShapeOnly); };
  for (const Node& node : graph.nodes()) {
    const bool follows =
        !reads_shape(&node) && std::ranges::any_of(node.inputs(), [&](const Value* input) {
          return input != nullptr && is_fed[input->id()];
        });
    for (const Value* output : node.outputs()) is_fed[output->id()] = follows;
  }
  std::vector<bool> exclusive;
  for (const auto& [name, value] : graph.outputs()) {
    exclusive.push_back(is_fed[value->id()] && value->producer() != nullptr &&
                        value->producer()->op().has(Trait::Internal) &&
                        std::ranges::all_of(value->uses(), reads_shape, &Use::node) &&
                        std::ranges::count(graph.outputs(), value, &GraphOutput::value) == 1);
  }
  return exclusive;
}

nb::object to_python(const Datum& datum) {
  if (datum.is_none()) return nb::none();
  if (datum.is_tensor()) return to_array(datum.tensor());
  nb::list items;
  for (const Tensor& item : datum.sequence().items) items.append(to_array(item));
  return items;
}

}  // namespace

Stream& SharedStream::idle() {
  require(!is_running, "the stream is running already; give each thread its own");
  return state;
}

SharedModel::SharedModel(Model model, int threads, TimeLimit time_limit, Constants constants)
    : program_(std::make_shared<const Program>(std::move(model), constants)),
      threads_(threads),
      time_limit_(time_limit) {
  idle_.push_back(take_worker());
}

nb::list SharedModel::inputs(bool with_default) const {
  nb::list ports;
  for (const GraphInput& input : program_->graph().inputs()) {
    if (input.default_value.has_value() != with_default) continue;
    const Type& type = input.value->type;
    ports.append(describe_port(input.name, type, describe_shape(type, {}, program_->graph())));
  }
  return ports;
}

nb::list SharedModel::outputs() const {
  nb::list ports;
  for (const auto& [name, value] : program_->graph().outputs()) {
    const std::optional<DeclaredShape> declared = declared_shape(program_->model(), name);
    ports.append(
        describe_port(name, value->type, describe_shape(value->type, declared, program_->graph())));
  }
  return ports;
}

nb::dict SharedModel::metadata() const {
  nb::dict entries;
  for (const auto& [key, value] : program_->model().metadata) {
    entries[nb::cast(key)] = nb::cast(value);
  }
  return entries;
}

nb::list SharedModel::run(const nb::dict& feed, const nb::list& wanted, SharedStream* stream) {
  const Feed inputs = borrow_feed(feed);
  std::vector<std::size_t> indices;
  for (const nb::handle index : wanted) indices.push_back(nb::cast<std::size_t>(index));

  Stream* state = stream != nullptr ? &stream->idle() : nullptr;
  Worker worker = take_worker();
  const auto finish = [&] {
    idle_.push_back(std::move(worker));
    if (stream != nullptr) stream->is_running = false;
  };
  std::vector<Datum> outputs;
  try {
    if (stream != nullptr) stream->is_running = true;
    run_without_gil(time_limit_, [&] {
      outputs =
          state != nullptr ? worker.run(inputs, indices, *state) : worker.run(inputs, indices);
    });
  } catch (...) {
    finish();
    throw;
  }
  finish();

  nb::list results;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    results.append(with_context(
        [&] { return "output " + quote(program_->graph().outputs()[indices[i]].name); },
        [&] { return to_python(outputs[i]); }));
  }
  return results;
}

Feed SharedModel::borrow_feed(const nb::dict& feed) const {
  const std::vector<GraphInput>& inputs = program_->graph().inputs();
  Feed borrowed;
  for (const auto [key, value] : feed) {
    const std::string name = to_text(key);
    const auto input = std::ranges::find(inputs, name, &GraphInput::name);
    if (input == inputs.end()) require_not_frozen(program_->model(), name);
    // The session refuses a name that is no input.
    borrowed[name] =
        input == inputs.end()
            ? Datum()
            : with_context([&] { return "input " + quote(name); },
                           [&] { return borrow_datum(value, input->value->type.element); });
  }
  return borrowed;
}

SharedModel::Worker SharedModel::take_worker() {
  if (idle_.empty()) {
    return {Session(program_, {threads_}),
            std::vector<std::size_t>(program_->graph().outputs().size()),
            exclusive_outputs(program_->graph())};
  }
  Worker worker = std::move(idle_.back());
  idle_.pop_back();
  return worker;
}

std::vector<Datum> SharedModel::Worker::run(const Feed& feed,
                                            const std::vector<std::size_t>& wanted) {
  // An output that has the size it had last time is computed right where NumPy will hold it.
  std::vector<std::shared_ptr<std::byte>> memory(output_bytes.size());
  std::vector<std::span<std::byte>> buffers(output_bytes.size());
  for (const std::size_t index : wanted) {
    memory.at(index) = allocate_aligned(output_bytes.at(index));
    buffers[index] = {memory[index].get(), output_bytes[index]};
  }
  const std::vector<Datum> results = session.run_into(feed, buffers);

  std::vector<Datum> outputs;
  for (const std::size_t index : wanted) {
    const Tensor* tensor = results[index].is_tensor() ? &results[index].tensor() : nullptr;
    const std::span<std::byte> buffer = std::exchange(buffers[index], {});
    const std::size_t bytes = tensor != nullptr ? tensor->byte_size() : 0;
    const bool is_in_buffer = !buffer.empty() && bytes > 0 && tensor->data() == buffer.data();
    if (is_in_buffer && bytes == buffer.size()) {
      outputs.emplace_back(
          Tensor::wrap(tensor->type(), tensor->shape(), tensor->data(), memory[index]));
    } else if (!is_in_buffer && can_hand_over(index, wanted)) {
      outputs.push_back(results[index]);
      output_bytes[index] = 0;
    } else {
      outputs.push_back(deep_copy(results[index]));
      output_bytes[index] = bytes;
    }
  }
  return outputs;
}

std::vector<Datum> SharedModel::Worker::run(const Feed& feed,
                                            const std::vector<std::size_t>& wanted,
                                            Stream& stream) {
  for (const std::size_t index : wanted) stream.require_given(index);
  const std::vector<Datum> results = stream.run(session, feed);
  std::vector<Datum> outputs;
  for (const std::size_t index : wanted) {
    const Datum& result = results[index];
    outputs.push_back(can_hand_over(index, wanted) ? result : deep_copy(result));
  }
  return outputs;
}

}  // namespace ingot::python
