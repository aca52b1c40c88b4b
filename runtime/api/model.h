// What stands behind a model's handle.
#pragma once

#include <deque>

#include "runtime/format/loader.h"
#include "runtime/include/ingot/runtime.h"
#include "runtime/session.h"

namespace ingot::api {

/// An input or output as C sees it, with the arrays that it points to.
class ValueDescription {
 public:
  ValueDescription(const std::string& name, const Type& type, bool has_default,
                   std::vector<const char*> dim_names);
  ValueDescription(const ValueDescription&) = delete;
  ValueDescription& operator=(const ValueDescription&) = delete;

  const IngotValueInfo& info() const { return info_; }

 private:
  Extents shape_;
  std::vector<const char*> dim_names_;
  IngotValueInfo info_{};
};

}  // namespace ingot::api

struct IngotModel {
  IngotModel(ingot::IngotFile file, ingot::Constants constants);

  std::shared_ptr<const ingot::Program> program;
  /// Null if the file stores none.
  std::shared_ptr<const ingot::SelfTest> self_test;
  std::deque<ingot::api::ValueDescription> inputs;
  std::deque<ingot::api::ValueDescription> outputs;
};
