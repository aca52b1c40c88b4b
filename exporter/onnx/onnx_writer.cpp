#include "exporter/onnx/onnx_writer.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <climits>

#include "base/files.h"
#include "base/staged_output.h"
#include "exporter/onnx/graph_export.h"
#include "exporter/onnx/model_check.h"
#include "exporter/onnx/ports.h"
#include "exporter/onnx/written_out.h"
#include "exporter/tensor_proto.h"
#include "ir/ops/quantization/quantize_linear.h"
#include "ir/source_facts.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

/// The first with LayerNormalization, and one that every current runtime reads.
constexpr std::int64_t kLeastDefaultOpset = 17;

/// Smaller tensors stay in the model, where shape inference can read them.
constexpr std::size_t kLeastExternalBytes = 1024;
/// The same for a list of integers, such as the sizes of a Split.
constexpr std::size_t kLeastExternalListBytes = 1 << 20;
/// ONNX asks for offsets that can be mapped.
constexpr std::size_t kExternalAlignment = 4096;

std::int64_t least_default_opset(const Graph& graph) {
  constexpr std::int64_t kFirstWithInt4AndBlocks = 21;
  std::int64_t opset = kLeastDefaultOpset;
  for_each_node(graph, [&](const Node& node) {
    const auto* op = node.op().as<DequantizeLinear>();
    if (op != nullptr &&
        (op->block_size > 0 || kTinyIntegers.contains(node.input(0)->type.element))) {
      opset = kFirstWithInt4AndBlocks;
    }
  });
  return opset;
}

/// That of the opset's first release, since runtimes refuse any that is newer than they are.
std::int64_t ir_version_for(std::int64_t opset) {
  constexpr std::int64_t kVersionOfOpset13 = 7;
  constexpr std::array kOpsetsThatRaiseIt{15, 19, 21, 23, 24, 25};
  return kVersionOfOpset13 +
         std::ranges::count_if(kOpsetsThatRaiseIt, [&](int first) { return opset >= first; });
}

void write_descriptions(const Model& model, onnx::ModelProto& proto) {
  const auto restore = [&](std::string_view field, const auto& set) {
    const auto entry = model.metadata.find(formatted("{}{}", kSourceFieldKey, field));
    if (entry != model.metadata.end()) set(entry->second);
  };
  using Text = const std::string&;
  restore("producer_name", [&](Text text) { proto.set_producer_name(text); });
  restore("producer_version", [&](Text text) { proto.set_producer_version(text); });
  restore("domain", [&](Text text) { proto.set_domain(text); });
  restore("model_version", [&](Text text) { proto.set_model_version(std::stoll(text)); });
  restore("doc_string", [&](Text text) { proto.set_doc_string(text); });
  restore("graph.name", [&](Text text) { proto.mutable_graph()->set_name(text); });
  restore("graph.doc_string", [&](Text text) { proto.mutable_graph()->set_doc_string(text); });
  for (const auto& [key, text] : model.metadata) {
    if (key.starts_with(kOwnKeyPrefix)) continue;
    onnx::StringStringEntryProto& entry = *proto.add_metadata_props();
    entry.set_key(key);
    entry.set_value(text);
  }
}

void import_opset(const std::string& domain, std::int64_t opset, onnx::ModelProto& proto) {
  onnx::OperatorSetIdProto& import = *proto.add_opset_import();
  import.set_domain(domain);
  import.set_version(opset);
}

void move_outside(const std::vector<PendingTensor>& tensors, const std::string& location,
                  AtomicFile& file) {
  std::size_t offset = 0;
  for (const auto& [tensor, proto] : tensors) {
    write_tensor(tensor, *proto);
    const bool is_list = tensor.rank() == 1 && tensor.type() == ElementType::I64;
    if (proto->raw_data().size() < (is_list ? kLeastExternalListBytes : kLeastExternalBytes)) {
      continue;
    }
    const std::unique_ptr<std::string> bytes(proto->release_raw_data());
    const std::string padding(
        (kExternalAlignment - (offset % kExternalAlignment)) % kExternalAlignment, '\0');
    file.write(padding);
    file.write(*bytes);
    offset += padding.size();
    proto->set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, text] :
         {std::pair("location", location), std::pair("offset", std::to_string(offset)),
          std::pair("length", std::to_string(bytes->size()))}) {
      onnx::StringStringEntryProto& entry = *proto->add_external_data();
      entry.set_key(key);
      entry.set_value(text);
    }
    offset += bytes->size();
  }
}

/// Spares a second copy of the weights. An Error is kept from passing through protobuf.
class FileSink final : public google::protobuf::io::CopyingOutputStream {
 public:
  explicit FileSink(AtomicFile& file) : file_(file) {}

  void write(const onnx::ModelProto& proto) {
    if (proto.ByteSizeLong() > INT_MAX) {
      unsupported("the graph takes more than the 2 GiB of an ONNX file; write an .ingot file");
    }
    google::protobuf::io::CopyingOutputStreamAdaptor stream(this, kBlockBytes);
    if (!proto.SerializeToZeroCopyStream(&stream) || !stream.Flush()) {
      std::rethrow_exception(failure_);
    }
  }

  bool Write(const void* bytes, int size) override {
    try {
      file_.write(std::string_view(static_cast<const char*>(bytes), size));
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

 private:
  static constexpr int kBlockBytes = 1 << 20;

  AtomicFile& file_;
  std::exception_ptr failure_;
};

/// Fills in the tensors, which belong to `proto`.
void write_files(const onnx::ModelProto& proto, const std::vector<PendingTensor>& tensors,
                 const fs::path& path, std::size_t max_inline_bytes) {
  std::size_t weight_bytes = 0;
  for (const PendingTensor& pending : tensors) weight_bytes += pending.tensor.byte_size();
  if (weight_bytes > max_inline_bytes) {
    AtomicFile data_file(external_data_path(path));
    move_outside(tensors, external_data_path(path).filename(), data_file);
    data_file.commit();
  } else {
    for (const auto& [tensor, holder] : tensors) write_tensor(tensor, *holder);
  }
  AtomicFile file(path);
  FileSink(file).write(proto);
  file.commit();
}

}  // namespace

std::int64_t written_opset(const Model& model, const OnnxOptions& options) {
  const std::int64_t opset = options.opset.value_or(
      std::max(least_default_opset(model.graph), source_opset(model).value_or(0)));
  require(opset >= kOldestWrittenOpset && opset <= kNewestWrittenOpset,
          "--opset is {}, but must be {} to {}", opset, kOldestWrittenOpset, kNewestWrittenOpset);
  return opset;
}

fs::path external_data_path(const fs::path& model) { return fs::path(model) += ".data"; }

std::size_t write_onnx(const Model& model, const fs::path& path, const OnnxOptions& options) {
  const std::int64_t opset = written_opset(model, options);
  Model plain{model.graph.clone(), model.metadata};
  write_out_for_opset(plain.graph, opset, source_opset(model).value_or(kNewestWrittenOpset));

  std::optional<std::string> objection;
  // ONNX infers some sizes wrongly, as of pools with ceil_mode, and then rejects the right ones.
  for (const bool declares_sizes : {true, false}) {
    onnx::ModelProto proto;
    const ExportedGraph exported =
        export_graph(plain, opset, options.fix_output_sizes, *proto.mutable_graph());
    if (!declares_sizes) leave_sizes_open(*proto.mutable_graph());
    proto.set_ir_version(ir_version_for(opset));
    import_opset("", opset, proto);
    for (const std::string& domain : exported.custom_domains) {
      import_opset(domain, source_opset(model, domain).value_or(1), proto);
    }
    write_descriptions(model, proto);

    const StagedOutput staged(path);
    write_files(proto, exported.tensors, staged.path(), options.max_inline_bytes);
    objection = checker_objection(std::move(proto), staged.path().parent_path());
    if (objection) continue;
    staged.commit();
    return exported.nodes;
  }
  unsupported("ONNX's checker rejects the result, which only an .ingot file can hold: {}",
              objection.value());
}

}  // namespace ingot
