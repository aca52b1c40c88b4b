// One call of a plugin's function: Ingot's values as the C structs of the interface.
#pragma once

#include "ir/attribute.h"
#include "ir/operands.h"
#include "runtime/include/ingot/plugin.h"

namespace ingot {

/// These raise Invalid if the plugin reports a failure or breaks the interface's rules.
Types infer_in_plugin(const IngotPluginOperator& op, const Attributes& attributes,
                      const Operands& in);
void evaluate_in_plugin(const IngotPluginOperator& op, const Attributes& attributes, Inputs in,
                        Outputs out);

}  // namespace ingot
