#pragma once

#include <onnx/defs/parser.h>

#include "base/error.h"

namespace ingot::fuzz {

/// The model that this stands for in ONNX's text syntax. Nothing but the syntax is checked.
inline onnx::ModelProto parse_onnx_text(const std::string& text) {
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  if (!status.IsOK()) internal_fault("{}", status.ErrorMessage());
  return model;
}

}  // namespace ingot::fuzz
