#include "exporter/ingot_writer.h"

#include "exporter/weight_pool.h"
#include "ir/custom_operator.h"
#include "runtime/format/schema_generated.h"
#include "runtime/format/self_test.h"

namespace ingot {
namespace {

using flatbuffers::Offset;
using flatbuffers::Vector;

/// The constants that something reads, in the order of first use, so that neither the file nor its
/// pages depend on the order in which passes happened to add them.
std::vector<const Value*> live_constants(const Graph& graph) {
  std::vector<const Value*> constants;
  std::vector<bool> seen(graph.value_id_limit());
  const auto visit = [&](const Value* value) {
    if (value == nullptr || value->constant() == nullptr || seen[value->id()]) return;
    seen[value->id()] = true;
    constants.push_back(value);
  };
  for (const Node& node : graph.nodes()) std::ranges::for_each(node.inputs(), visit);
  for (const GraphOutput& output : graph.outputs()) visit(output.value);
  return constants;
}

/// The whole file, as pieces that point into this object and into the model's tensors.
///
/// Each child is encoded in a statement of its own: compilers evaluate a call's arguments in
/// different orders, which would give different bytes.
class EncodedModel {
 public:
  EncodedModel(const Model& model, const SelfTest* self_test) {
    const auto graph = encode_graph(model.graph, 0);
    const auto metadata = tables(model.metadata, [&](const auto& entry) {
      const auto key = text(entry.first);
      return format::CreateEntry(builder_, key, text(entry.second));
    });
    const auto test = self_test != nullptr ? encode_self_test(*self_test) : 0;
    const auto fallback = model.graph.fallback ? encode_graph(*model.graph.fallback, 0) : 0;
    builder_.Finish(format::CreateModel(builder_, graph, metadata, test, fallback));
    const format::Bytes bytes =
        std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    graph_ = {bytes, format::padding_after(bytes.size())};
    header_ = format::make_header(graph_, weights_.pieces());
  }

  std::uint64_t size() const { return sizeof(header_) + header_.graph_size + header_.weights_size; }

  void for_each_piece(const std::function<void(format::Bytes)>& visit) const {
    visit(std::as_bytes(std::span(&header_, 1)));
    std::ranges::for_each(graph_, visit);
    std::ranges::for_each(weights_.pieces(), visit);
  }

 private:
  /// FlatBuffers only asserts its limit of 2 GiB. Half of it leaves room for the tables.
  void require_room(std::size_t bytes) const {
    constexpr std::size_t kMaxGraphBytes = std::size_t{1} << 30U;
    if (builder_.GetSize() + bytes > kMaxGraphBytes) {
      unsupported("the graph takes more than {} bytes without its weights", kMaxGraphBytes);
    }
  }

  Offset<flatbuffers::String> text(std::string_view string) {
    require_room(string.size());
    return string.empty() ? 0 : builder_.CreateSharedString(string.data(), string.size());
  }

  template <class T>
  Offset<Vector<T>> vector(const std::vector<T>& items) {
    require_room(items.size() * sizeof(T));
    return items.empty() ? 0 : builder_.CreateVector(items);
  }

  template <class Items, class Encode,
            class Table = std::invoke_result_t<Encode, std::ranges::range_reference_t<const Items>>>
  Offset<Vector<Table>> tables(const Items& items, const Encode& encode) {
    std::vector<Table> offsets;
    for (const auto& item : items) offsets.push_back(encode(item));
    return vector(offsets);
  }

  Offset<Vector<Offset<flatbuffers::String>>> texts(const std::vector<std::string>& strings) {
    return tables(strings, [&](const std::string& string) {
      require_room(string.size());
      return builder_.CreateSharedString(string);
    });
  }

  Offset<format::Tensor> encode_tensor(const Tensor& tensor) {
    const std::uint64_t offset = weights_.add(tensor);
    return format::CreateTensor(builder_, static_cast<std::uint8_t>(tensor.type()),
                                vector(tensor.shape()), offset);
  }

  Offset<format::Origin> encode_origin(const Value* value) {
    const auto tensor = text(value->origin.tensor);
    const auto permutation = vector(value->origin.permutation);
    return format::CreateOrigin(builder_, tensor, permutation, vector(value->origin.channel_scale));
  }

  /// An expression is dropped from a body's input, whose type the loader infers again.
  Offset<format::Dim> encode_dim(const Dim& dim, Graph::Role role) {
    if (dim.is_number()) return format::CreateDim(builder_, dim.number());
    const std::optional<std::string> symbol = dim.symbol_name();
    if (!symbol && !dim.is_unknown() && role == Graph::Role::Main) {
      unsupported("an input has the size {}, which is neither a number nor a symbol", dim);
    }
    return format::CreateDim(builder_, -1, text(symbol.value_or("")));
  }

  Offset<format::Input> encode_input(const GraphInput& input, Graph::Role role) {
    const Type& type = input.value->type;
    const auto name = text(input.name);
    const auto shape =
        tables(type.shape.value_or(Dims()), [&](const Dim& dim) { return encode_dim(dim, role); });
    const auto stored_type =
        format::CreateType(builder_, static_cast<std::uint8_t>(type.element),
                           type.shape.has_value(), shape, type.is_sequence, type.is_optional);
    const auto origin = encode_origin(input.value);
    const auto default_value = input.default_value ? encode_tensor(*input.default_value) : 0;
    return format::CreateInput(builder_, name, stored_type, origin, default_value,
                               texts(input.dim_labels));
  }

  Offset<format::Attribute> encode_attribute(std::string_view name, const Attribute& attribute) {
    using Kind = format::AttributeKind;
    const auto key = text(name);
    const auto create = [&](Kind kind, auto... values) {
      return format::CreateAttribute(builder_, key, kind, values...);
    };
    if (const auto* value = std::get_if<std::int64_t>(&attribute)) {
      return create(Kind::Integer, vector<std::int64_t>({*value}));
    }
    if (const auto* values = std::get_if<std::vector<std::int64_t>>(&attribute)) {
      return create(Kind::Integers, vector(*values));
    }
    if (const auto* value = std::get_if<float>(&attribute)) {
      return create(Kind::Float, 0, vector<float>({*value}));
    }
    if (const auto* values = std::get_if<std::vector<float>>(&attribute)) {
      return create(Kind::Floats, 0, vector(*values));
    }
    if (const auto* value = std::get_if<std::string>(&attribute)) {
      return create(Kind::String, 0, 0, texts({*value}));
    }
    if (const auto* values = std::get_if<std::vector<std::string>>(&attribute)) {
      return create(Kind::Strings, 0, 0, texts(*values));
    }
    return create(Kind::Tensor, 0, 0, 0, encode_tensor(std::get<Tensor>(attribute)));
  }

  /// `numbers` gives each value's number in the file by its id.
  Offset<format::Node> encode_node(const Node& node, const std::vector<std::int32_t>& numbers,
                                   int depth) {
    const auto op = text(node.op().name());
    const auto attributes = tables(node.op().attributes(), [&](const auto& entry) {
      return encode_attribute(entry.first, entry.second);
    });
    std::vector<std::int32_t> read;
    for (const Value* input : node.inputs()) {
      read.push_back(input != nullptr ? numbers[input->id()] : format::kOmittedInput);
    }
    const auto inputs = vector(read);
    const auto outputs =
        tables(node.outputs(), [&](const Value* value) { return encode_origin(value); });
    const auto origins = texts(node.origins);
    const auto bodies =
        tables(node.bodies, [&](const Graph& body) { return encode_graph(body, depth + 1); });
    return format::CreateNode(builder_, op, attributes, inputs, outputs, origins, bodies,
                              is_custom(node.op()));
  }

  Offset<format::Graph> encode_graph(const Graph& graph, int depth) {
    if (depth > format::kMaxNesting) {
      unsupported("subgraphs nest more than {} deep", format::kMaxNesting);
    }
    const std::vector<const Value*> live = live_constants(graph);
    std::vector<std::int32_t> numbers(graph.value_id_limit());
    std::int32_t next = 0;
    for (const GraphInput& input : graph.inputs()) numbers[input.value->id()] = next++;
    for (const Value* constant : live) numbers[constant->id()] = next++;
    for (const Node& node : graph.nodes()) {
      for (const Value* output : node.outputs()) numbers[output->id()] = next++;
    }
    const Graph::Role role = depth == 0 ? Graph::Role::Main : Graph::Role::Body;
    const auto inputs =
        tables(graph.inputs(), [&](const GraphInput& input) { return encode_input(input, role); });
    const auto constants = tables(live, [&](const Value* value) {
      const auto tensor = encode_tensor(*value->constant());
      return format::CreateConstant(builder_, tensor, encode_origin(value));
    });
    const auto nodes =
        tables(graph.nodes(), [&](const Node& node) { return encode_node(node, numbers, depth); });
    const auto outputs = tables(graph.outputs(), [&](const GraphOutput& output) {
      return format::CreateOutput(builder_, text(output.name), numbers[output.value->id()]);
    });
    return format::CreateGraph(builder_, inputs, constants, nodes, outputs);
  }

  Offset<format::Data> encode_data(std::string_view name, const Datum& datum) {
    Sequence content = datum.is_sequence() ? datum.sequence() : Sequence();
    if (datum.is_tensor()) content.items = {datum.tensor()};
    const auto key = text(name);
    const auto tensors =
        tables(content.items, [&](const Tensor& tensor) { return encode_tensor(tensor); });
    return format::CreateData(builder_, key, tensors, static_cast<std::uint8_t>(content.element));
  }

  Offset<format::Expectation> encode_expectation(const Expectation& expected) {
    const Criteria& criteria = expected.criteria;
    const auto output = encode_data(expected.output, expected.value);
    Offset<format::Tolerance> tolerance;
    if (const auto& given = criteria.tolerance) {
      tolerance =
          format::CreateTolerance(builder_, given->relative, given->absolute, given->of_rms);
    }
    return format::CreateExpectation(builder_, output, expected.baseline == Baseline::Quantized,
                                     tolerance, criteria.min_sqnr, criteria.min_agreement);
  }

  Offset<format::SelfTest> encode_self_test(const SelfTest& test) {
    const auto hash = text(test.model_hash);
    const auto sample = tables(
        test.sample, [&](const auto& input) { return encode_data(input.first, input.second); });
    const auto expectations =
        tables(test.expectations, [&](const Expectation& it) { return encode_expectation(it); });
    return format::CreateSelfTest(builder_, hash, sample, expectations);
  }

  flatbuffers::FlatBufferBuilder builder_;
  WeightPool weights_;
  std::vector<format::Bytes> graph_;
  format::Header header_;
};

}  // namespace

void write_ingot(const Model& model, const std::filesystem::path& path, const SelfTest* self_test) {
  const EncodedModel encoded(model, self_test);
  AtomicFile file(path);
  encoded.for_each_piece([&](format::Bytes piece) { file.write(piece); });
  file.commit();
}

SharedBytes to_ingot_bytes(const Model& model, const SelfTest* self_test) {
  const EncodedModel encoded(model, self_test);
  const std::shared_ptr<std::byte> bytes = allocate_aligned(encoded.size());
  std::byte* end = bytes.get();
  encoded.for_each_piece([&](format::Bytes piece) { end = std::ranges::copy(piece, end).out; });
  return {{bytes.get(), end}, bytes};
}

}  // namespace ingot
