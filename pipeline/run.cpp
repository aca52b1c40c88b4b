#include "pipeline/run.h"

#include "base/file_kind.h"
#include "base/staged_output.h"
#include "exporter/data_writer.h"
#include "pipeline/data/pieces.h"
#include "pipeline/output_checks.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

struct SampleOutputs {
  std::int64_t rows;
  std::vector<Datum> data;
};

using AllOutputs = std::vector<SampleOutputs>;

/// The pieces of an array give what one run on the whole would.
AllOutputs run_samples(Runner& runner, const Dataset& data, const Progress& progress) {
  AllOutputs samples;
  for (std::size_t index = 0; index < data.size(); ++index) {
    const Sample sample = data.read(index);
    if (!sample.piece) {
      samples.push_back({sample.rows, runner.run(sample)});
    } else {
      if (sample.piece->first_row == 0) samples.push_back({sample.piece->all_rows});
      join_piece(*sample.piece, runner.run(sample), samples.back().data);
    }
    progress("running", index + 1, data.size());
  }
  return samples;
}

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

JobInputs inputs_of(const RunRequest& request) {
  return {{request.model}, {request.data.source.path}};
}

fs::path set_name(std::size_t index) { return formatted("test_data_set_{}", index); }

fs::path file_name(std::size_t index) { return formatted("output_{}.pb", index); }

/// Below the output. A single sample needs no folder of its own.
fs::path folder_of(std::size_t sample, std::size_t samples) {
  return samples == 1 ? fs::path() : set_name(sample);
}

void check_output_folder(const RunRequest& request, std::size_t samples, std::size_t outputs,
                         const Notes& notes) {
  const fs::path& folder = request.output;
  std::vector<fs::path> files;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    for (std::size_t i = 0; i < outputs; ++i) {
      files.push_back(folder / folder_of(sample, samples) / file_name(i));
    }
  }
  protect_inputs(files, inputs_of(request));
  // Fails now, and not after all the work.
  const StagedOutput trial = StagedOutput::for_folder(folder);
  for (const fs::path& other :
       {folder_of(0, samples) / file_name(outputs), set_name(samples) / file_name(0),
        folder_of(0, samples == 1 ? 2 : 1) / file_name(0)}) {
    if (!notes || !fs::exists(folder / other)) continue;
    notes(formatted("{} also holds outputs of another run, such as {}, which stay",
                    quote(folder.string()), quote(other.string())));
    return;
  }
}

void write_folder(const fs::path& folder, const Graph& graph, const AllOutputs& samples) {
  const StagedOutput staged = StagedOutput::for_folder(folder);
  for (std::size_t index = 0; index < samples.size(); ++index) {
    write_onnx_outputs(staged.path() / folder_of(index, samples.size()), graph,
                       samples[index].data);
  }
  staged.commit();
}

}  // namespace

RunResult run_model(const RunRequest& request, const JobContext& context) {
  const fs::path& output = request.output;
  const bool is_archive = has_ending(output, ".npz");
  require(!output.empty() && !has_ending(output, ".npy") && !has_ending(output, ".pb"),
          "the output {} must be an .npz file or a folder", quote(output.string()));
  if (is_archive) {
    protect_inputs({output}, inputs_of(request));
    require_writable(output);
  }

  Runner runner(open_model(request.model, context), {context.threads}, request.data.state,
                Constants::Private);
  const auto check_folder = [&](std::size_t samples) {
    if (!is_archive)
      check_output_folder(request, samples, runner.graph().outputs().size(), context.notes);
  };
  AllOutputs samples;
  if (request.data.source.empty()) {
    for (const GraphInput& input : runner.graph().inputs()) {
      require(input.default_value || input.value->type.is_optional,
              "the model needs the input {}; give it with --data", quote(input.name));
    }
    check_folder(1);
    samples.push_back({1, runner.session().run({})});
  } else {
    const Dataset data(request.data, runner.model(), DataUse::RunInPieces, context.notes);
    check_folder(data.source().whole_count());
    samples = run_samples(runner, data, context.progress);
  }
  if (is_archive) {
    write_archive(output, runner.graph(), samples);
  } else {
    write_folder(output, runner.graph(), samples);
  }
  return {samples.size(), describe_outputs(runner.graph(), samples.back().data)};
}

}  // namespace ingot
