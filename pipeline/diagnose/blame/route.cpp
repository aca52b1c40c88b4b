#include "pipeline/diagnose/blame/route.h"

#include "base/staged_output.h"
#include "exporter/ingot_writer.h"
#include "exporter/onnx/onnx_writer.h"
#include "passes/rewrite/pass.h"
#include "runtime/format/loader.h"

namespace ingot {

Model Route::follow(const Model& original, std::size_t steps,
                    std::vector<std::string>* taken) const {
  Model model{original.graph.clone(), original.metadata};
  if (end == End::Original) return model;
  std::size_t done = 0;
  PassOptions options = passes;
  options.observer = [&](std::string_view pass, const Graph& /*graph*/) {
    ++done;
    if (taken != nullptr) taken->emplace_back(pass);
  };
  options.wrapper = [&](const Pass& pass) -> Pass {
    if (done >= steps) return {pass.name, pass.summary, [](Graph&, PassRecord&) {}};
    return passes.wrapper ? passes.wrapper(pass) : pass;
  };
  simplify(model.graph, options);
  if (end == End::Ingot) fuse(model.graph, options);
  return model;
}

Model Route::stored(const Model& model, const JobContext& context) const {
  if (end == End::Ingot) return load_ingot(to_ingot_bytes(model), *context.registry);
  const StagedOutput scratch(std::filesystem::temp_directory_path() / file_name());
  write_onnx(model, scratch.path());
  return open_model(scratch.path(), {context.registry});
}

}  // namespace ingot
