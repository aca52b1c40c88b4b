#include "pipeline/run.h"

#include "exporter/data_writer.h"
#include "ir/output_guard.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

struct SampleOutputs {
  std::int64_t rows;
  std::vector<Datum> data;
};

using AllOutputs = std::vector<SampleOutputs>;

/// Joins the samples along the first axis if that is their batch, and stacks them otherwise.
Tensor join_samples(const AllOutputs& samples, std::size_t output, const std::string& name) {
  const auto tensor_of = [&](const SampleOutputs& sample) -> const Tensor& {
    require(sample.data[output].is_tensor(),
            "the output {} is no tensor, so an .npz cannot hold it; write to a folder",
            quote(name));
    return sample.data[output].tensor();
  };
  const bool batched = std::ranges::all_of(samples, [&](const SampleOutputs& sample) {
    return tensor_of(sample).rank() > 0 && tensor_of(sample).shape()[0] == sample.rows;
  });
  const auto row_shape = [&](const Tensor& tensor) {
    return Extents(tensor.shape().begin() + (batched ? 1 : 0), tensor.shape().end());
  };
  const Tensor& first = tensor_of(samples.front());
  Extents shape = row_shape(first);
  std::int64_t rows = 0;
  for (const SampleOutputs& sample : samples) {
    require(row_shape(tensor_of(sample)) == shape,
            "the output {} is both {} and {}, so one array cannot hold it; write to a folder",
            quote(name), first, tensor_of(sample));
    rows += batched ? sample.rows : 1;
  }
  shape.insert(shape.begin(), rows);
  Tensor joined = Tensor::uninitialized(first.type(), shape);
  std::byte* next = joined.mutable_data();
  for (const SampleOutputs& sample : samples) {
    next = std::copy_n(tensor_of(sample).data(), tensor_of(sample).byte_size(), next);
  }
  return joined;
}

void write_archive(const fs::path& path, const Graph& graph, const AllOutputs& samples) {
  Feed arrays;
  for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
    const std::string& name = graph.outputs()[i].name;
    arrays[name] = samples.size() == 1 ? samples[0].data[i] : join_samples(samples, i, name);
  }
  write_npz(path, arrays);
}

void write_folder(const RunRequest& request, const Graph& graph, const AllOutputs& samples) {
  std::vector<fs::path> folders;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    folders.push_back(samples.size() == 1 ? request.output
                                          : request.output / formatted("test_data_set_{}", index));
    for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
      require_apart(folders.back() / formatted("output_{}.pb", i),
                    {request.model, request.data.path});
    }
  }
  const bool is_new = !fs::exists(fs::symlink_status(request.output));
  try {
    for (std::size_t index = 0; index < samples.size(); ++index) {
      write_onnx_outputs(folders[index], graph, samples[index].data);
    }
  } catch (...) {
    std::error_code ignored;
    if (is_new) fs::remove_all(request.output, ignored);
    throw;
  }
}

}  // namespace

RunResult run_model(const RunRequest& request, const JobContext& context) {
  const fs::path ending = request.output.extension();
  const bool is_archive = ending == ".npz";
  require(!request.output.empty() && ending != ".npy" && ending != ".pb",
          "the output {} must be an .npz file or a folder", quote(request.output.string()));
  if (is_archive) require_apart(request.output, {request.model, request.data.path});

  Runner runner(open_model(request.model, context), {context.threads}, request.data.state);
  AllOutputs samples;
  if (request.data.path.empty()) {
    for (const GraphInput& input : runner.graph().inputs()) {
      require(input.default_value || input.value->type.is_optional,
              "the model needs the input {}; give it with --data", quote(input.name));
    }
    samples.push_back({1, runner.session().run({})});
  } else {
    const Dataset data(request.data, runner.model(), DataUse::Run, context.notes);
    for (std::size_t index = 0; index < data.size(); ++index) {
      const Sample sample = data.read(index);
      samples.push_back({sample.rows, runner.run(sample)});
      context.progress("running", index + 1, data.size());
    }
  }
  if (is_archive) {
    write_archive(request.output, runner.graph(), samples);
  } else {
    write_folder(request, runner.graph(), samples);
  }
  return {samples.size(), describe_outputs(runner.graph(), samples.back().data)};
}

}  // namespace ingot
