#include "importer/onnx/translation.h"

#include "importer/onnx/translations/families.h"

namespace ingot {

Value* NodeImport::input(std::size_t slot) const {
  require(optional_input(slot) != nullptr, "input {} is missing", slot);
  return inputs[slot];
}

void NodeImport::set_input(std::size_t slot, Value* value) {
  if (slot >= inputs.size()) inputs.resize(slot + 1);
  inputs[slot] = value;
}

const Translations& all_translations() {
  static const Translations all = [] {
    Translations joined;
    for (const Translations& family :
         {attention_translations(), control_translations(), convolution_translations(),
          elementwise_translations(), indexing_translations(), linear_translations(),
          microsoft_translations(), normalization_translations(), quantization_translations(),
          recurrent_translations(), reduction_translations(), shape_translations(),
          signal_translations(), vision_translations()}) {
      joined.insert(joined.end(), family.begin(), family.end());
    }
    return joined;
  }();
  return all;
}

const Translation* find_translation(std::string_view type, std::int64_t opset) {
  for (const Translation& translation : all_translations()) {
    if (translation.type == type && translation.first_opset <= opset &&
        opset <= translation.last_opset) {
      return &translation;
    }
  }
  return nullptr;
}

}  // namespace ingot
