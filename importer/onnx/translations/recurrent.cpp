#include "importer/onnx/translations/families.h"

namespace ingot {
namespace {

/// `output_sequence` only said whether the node may leave out its first output.
Values without_output_sequence(NodeImport& node) {
  node.attributes.take<bool>("output_sequence");
  return node.add_as_is();
}

}  // namespace

Translations recurrent_translations() {
  return {{"RNN", 1, 6, without_output_sequence},
          {"GRU", 1, 6, without_output_sequence},
          {"LSTM", 1, 6, without_output_sequence}};
}

}  // namespace ingot
