#include "pipeline/loading.h"

#include "base/file_kind.h"
#include "importer/onnx/importer.h"
#include "runtime/format/loader.h"

namespace ingot {
namespace {

bool is_ingot(const LoadRequest& request) {
  return request.bytes ? has_ingot_mark(*request.bytes) : is_ingot_file(request.model);
}

Model open_source(const LoadRequest& request, const JobContext& context) {
  if (request.in_place) {
    require(!request.bytes && is_ingot(request),
            "in_place applies only to the path of an .ingot file");
    return load_ingot(request.model, *context.registry, Storage::InPlace);
  }
  if (!request.bytes) return open_model(request.model, context);
  return is_ingot(request) ? load_ingot(*request.bytes, *context.registry)
                           : import_onnx(*request.bytes, {context.registry, context.notes});
}

bool asks_for_changes(const PassRequest& passes) {
  const auto& [sizes, values, kept_inputs, skips_padding, disabled] = passes;
  return !sizes.empty() || !values.empty() || !kept_inputs.empty() || skips_padding ||
         !disabled.empty();
}

}  // namespace

Constants constants_of(const LoadRequest& request) {
  const bool shares =
      request.in_place || (request.bytes && request.bytes->owner) || !request.passes.values.empty();
  return shares ? Constants::Shared : Constants::Private;
}

Model load_model(const LoadRequest& request, const JobContext& context) {
  const bool compiles = request.optimize && !is_ingot(request);
  require(compiles || !asks_for_changes(request.passes),
          "shape, dim, set, keep_input, skip_padding and disable apply only where an ONNX model is "
          "optimized");
  Model model = open_source(request, context);
  if (compiles) {
    specialize_model(model, request.passes, {}, context.notes);
    simplify(model.graph, {request.passes.disabled});
    fuse(model.graph, {request.passes.disabled});
  }
  return model;
}

}  // namespace ingot
