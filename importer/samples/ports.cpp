#include "importer/samples/ports.h"

#include "importer/onnx/data_file.h"
#include "importer/samples/feature_table.h"
#include "importer/samples/npz_archive.h"
#include "importer/samples/sound.h"
#include "ir/npy.h"

namespace ingot {
namespace {

using Indices = std::vector<std::size_t>;

Indices ports_where(const std::vector<Port>& ports, const std::function<bool(const Port&)>& holds) {
  Indices indices;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (holds(ports[i])) indices.push_back(i);
  }
  return indices;
}

Indices all_of(const std::vector<Port>& ports) {
  return ports_where(ports, [](const Port& /*port*/) { return true; });
}

std::optional<std::size_t> find_port(const std::vector<Port>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? std::nullopt : std::optional<std::size_t>(found - ports.begin());
}

std::string quoted_names(const std::vector<Port>& ports, const Indices& indices) {
  std::vector<std::string> names;
  for (const std::size_t index : indices) names.push_back(quote(ports[index].name));
  return join(names);
}

/// The inputs that data has to give, or all of them if none has to be given.
Indices wanted_inputs(const std::vector<Port>& inputs) {
  const Indices required = ports_where(inputs, &Port::is_required);
  return required.empty() ? all_of(inputs) : required;
}

void refuse_frozen(std::string_view name, const SampleOptions& options) {
  require(!options.frozen_inputs.contains(name),
          "it has data for {}, which is frozen in this model; keep that input with --keep-input",
          quote(name));
}

PortData read_named(const std::vector<std::string>& keys,
                    const std::function<Tensor(std::size_t)>& read, const std::vector<Port>& inputs,
                    const SampleOptions& options) {
  PortData data(inputs.size());
  std::vector<std::string> unmatched;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    refuse_frozen(keys[i], options);
    std::optional<std::size_t> port = find_port(inputs, keys[i]);
    if (!port && keys.size() == 1 && wanted_inputs(inputs).size() == 1) port = sole_input(inputs);
    if (port) {
      data[*port] = read(i);
    } else {
      unmatched.push_back(quote(keys[i]));
    }
  }
  require(unmatched.size() < keys.size(), "its arrays ({}) match none of the model's inputs ({})",
          join(unmatched), quoted_names(inputs, wanted_inputs(inputs)));
  if (!unmatched.empty() && options.notes) {
    options.notes(formatted("ignoring arrays that match no input: {}", join(unmatched)));
  }
  return data;
}

/// A file goes to the port that it names, and otherwise to `by_position[K]`.
PortData read_numbered(const std::map<std::size_t, std::filesystem::path>& files,
                       const std::vector<Port>& ports, const Indices& by_position,
                       const SampleOptions& options) {
  PortData data(ports.size());
  for (const auto& [number, path] : files) {
    std::optional<std::size_t> port;
    if (number < by_position.size()) port = by_position[number];
    const Type guess = port ? ports[*port].type : Type();
    NamedDatum stored = read_onnx_data(path, guess);
    with_context(
        [&] { return printable(path.string()); },
        [&] {
          refuse_frozen(stored.name, options);
          const std::optional<std::size_t> named = find_port(ports, stored.name);
          if (named && (!port || ports[*port].name != stored.name)) port = named;
          require(port.has_value(), "it matches none of {}", quoted_names(ports, by_position));
          require(!data[*port], "another file is already for {}", quote(ports[*port].name));
        });
    const Type& type = ports[*port].type;
    if (type.is_sequence != guess.is_sequence || type.is_optional != guess.is_optional) {
      stored = read_onnx_data(path, type);
    }
    data[*port] = std::move(stored.datum);
  }
  return data;
}

PortData read_stored(const DataFile& file, const std::vector<Port>& inputs,
                     const SampleOptions& options) {
  const auto context = [&] { return printable(file.path.string()); };
  if (file.kind == DataKind::Npz) {
    const SharedBytes bytes = map_file(file.path);
    return with_context(context, [&] {
      const NpzArchive archive(bytes);
      return read_named(
          archive.keys(), [&](std::size_t i) { return archive.read(i); }, inputs, options);
    });
  }
  if (file.memory && file.memory->keys.size() == file.memory->arrays.size()) {
    const auto read = [&](std::size_t i) { return file.memory->arrays[i]; };
    return with_context(context,
                        [&] { return read_named(file.memory->keys, read, inputs, options); });
  }
  if (file.kind == DataKind::TestDataSet) {
    const auto files = numbered_files(file.path, "input");
    const Indices plain = ports_where(inputs, std::not_fn(&Port::has_default));
    return read_numbered(files, inputs, files.size() > plain.size() ? all_of(inputs) : plain,
                         options);
  }
  if (file.kind == DataKind::Table) {
    const SharedBytes bytes = map_file(file.path);
    return with_context(context,
                        [&] { return FeatureTable(bytes).data_for(inputs, options.notes); });
  }
  const std::size_t port = with_context(context, [&] { return sole_input(inputs); });
  if (file.kind == DataKind::OnnxTensor) {
    return read_numbered({{0, file.path}}, inputs, {port}, options);
  }
  PortData data(inputs.size());
  if (file.kind == DataKind::Sound) {
    const SharedBytes bytes = map_file(file.path);
    data[port] = with_context(context, [&] { return read_sound(bytes, inputs[port], options); });
    return data;
  }
  data[port] = file.memory ? file.memory->arrays.front() : read_npy(file.path);
  return data;
}

}  // namespace

std::vector<Port> input_ports(const Graph& graph, const SampleOptions& options) {
  std::vector<Port> ports;
  for (const GraphInput& input : graph.inputs()) {
    const bool may_be_absent = input.default_value || input.value->type.is_optional ||
                               options.optional_inputs.contains(input.name);
    ports.push_back(
        {input.name, input.value->type, input.default_value.has_value(), !may_be_absent});
  }
  return ports;
}

std::vector<Port> output_ports(const Graph& graph) {
  std::vector<Port> ports;
  for (const GraphOutput& output : graph.outputs())
    ports.push_back({output.name, output.value->type});
  return ports;
}

std::size_t sole_input(const std::vector<Port>& inputs) {
  const Indices wanted = wanted_inputs(inputs);
  require(!wanted.empty(), "the model takes no inputs");
  require(
      wanted.size() == 1,
      "it holds data for one input, but the model has {} ({}); use an .npz file with these keys",
      wanted.size(), quoted_names(inputs, wanted));
  return wanted.front();
}

PortData read_inputs(const DataFile& file, const std::vector<Port>& inputs,
                     const SampleOptions& options) {
  PortData data = read_stored(file, inputs, options);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require(data[i] || !inputs[i].is_required, "{}: it has no data for the input {}, which is {}",
            printable(file.path.string()), quote(inputs[i].name), inputs[i].type);
  }
  return data;
}

PortData read_test_outputs(const std::filesystem::path& folder, const std::vector<Port>& outputs) {
  const auto files = numbered_files(folder, "output");
  require(!files.empty(), "{} holds no expected outputs (output_0.pb)", quote(folder.string()));
  return read_numbered(files, outputs, all_of(outputs), {});
}

}  // namespace ingot
