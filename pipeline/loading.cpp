#include "pipeline/loading.h"

#include "importer/onnx/importer.h"
#include "ir/file_kind.h"

namespace ingot {
namespace {

bool is_ingot(const LoadRequest& request) {
  return request.bytes ? has_ingot_mark(*request.bytes) : is_ingot_file(request.options.model);
}

Model open_source(const LoadRequest& request, const JobContext& context) {
  if (request.storage == Storage::InPlace) {
    require(!request.bytes && is_ingot(request),
            "in_place applies only to the path of an .ingot file");
    return load_ingot(request.options.model, *context.registry, Storage::InPlace);
  }
  if (!request.bytes) return open_model(request.options.model, context);
  return is_ingot(request) ? load_ingot(*request.bytes, *context.registry)
                           : import_onnx(*request.bytes, {context.registry, context.notes});
}

bool asks_for_changes(const OptimizeRequest& options) {
  const auto& [shapes, dims, values, kept_inputs] = options.specialization;
  return !shapes.empty() || !dims.empty() || !values.empty() || !kept_inputs.empty() ||
         !options.passes.disabled.empty();
}

}  // namespace

Constants constants_of(const LoadRequest& request) {
  const bool shares = request.storage == Storage::InPlace ||
                      (request.bytes && request.bytes->owner) ||
                      !request.options.specialization.values.empty();
  return shares ? Constants::Shared : Constants::Private;
}

Model load_model(const LoadRequest& request, const JobContext& context) {
  const bool compiles = request.optimize && !is_ingot(request);
  require(compiles || !asks_for_changes(request.options),
          "shape, dim, set, keep_input and disable apply only where an ONNX model is optimized");
  Model model = open_source(request, context);
  if (compiles) {
    specialize_model(model, request.options, context.notes);
    simplify(model.graph, request.options.passes);
    fuse(model.graph, request.options.passes);
  }
  return model;
}

}  // namespace ingot
