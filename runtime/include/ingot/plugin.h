// The C interface for a shared library of custom operators. docs/custom-operators.md explains it.
//
// A plugin links nothing of Ingot's. It defines `ingot_plugin`, and gets all else through the call.
// A plugin built for one version of this interface works in every later release.
#ifndef INGOT_PLUGIN_H
#define INGOT_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this is C.

#define INGOT_PLUGIN_VERSION 1

/// For a rank or a size.
#define INGOT_PLUGIN_UNKNOWN (-1)

/// Element types have the numbers of ONNX's `TensorProto.DataType`; these are the common ones.
/// Types below 8 bits take a byte each.
enum {
  INGOT_PLUGIN_OMITTED = 0,
  INGOT_PLUGIN_F32 = 1,
  INGOT_PLUGIN_U8 = 2,
  INGOT_PLUGIN_I8 = 3,
  INGOT_PLUGIN_I32 = 6,
  INGOT_PLUGIN_I64 = 7,
  INGOT_PLUGIN_BOOL = 9,
  INGOT_PLUGIN_F16 = 10,
  INGOT_PLUGIN_F64 = 11
};

/// Dense and row-major. In `evaluate`, everything about it is known.
typedef struct IngotPluginTensor {
  int32_t element;
  int32_t rank;
  /// A negative size is not known yet. Copy it to an output to say that the sizes are the same,
  /// and give INGOT_PLUGIN_UNKNOWN for a size that you would compute from it.
  const int64_t* shape;
  /// Null if the elements are not known yet.
  const void* data;
} IngotPluginTensor;

/// At most one of the pointers is set. A single number or string has the count 1.
typedef struct IngotPluginAttribute {
  const char* name;
  size_t count;
  const int64_t* integers;
  const float* floats;
  const char* const* strings;
  const size_t* string_sizes;  ///< With `strings`, which also end in a zero byte.
  const IngotPluginTensor* tensor;
} IngotPluginAttribute;

typedef struct IngotPluginCall IngotPluginCall;

/// One node. All of it is valid only during the call.
struct IngotPluginCall {
  /// Omitted inputs at the end are not counted.
  size_t input_count;
  const IngotPluginTensor* inputs;
  size_t attribute_count;
  const IngotPluginAttribute* attributes;
  size_t output_count;

  /// Both functions call this once for each output. In `infer` it declares the output's type, and
  /// returns null. In `evaluate` it returns the memory to fill. There, null means that the request
  /// was refused: return at once, and Ingot reports why.
  void* (*output)(const IngotPluginCall* call, size_t index, int32_t element, int32_t rank,
                  const int64_t* shape);

  void* user_data;  ///< The operator's.
  void* host;       ///< Ingot's.
};

/// Returns null for success, or else a message, which Ingot copies before this thread calls again.
/// Several threads may call it at once.
typedef const char* (*IngotPluginFunction)(const IngotPluginCall* call);

typedef struct IngotPluginOperator {
  /// The node's type, after "domain." unless the domain is the default one.
  const char* name;
  /// Checks the inputs and declares the outputs. It is called as a model loads, and again with
  /// the inputs themselves before each `evaluate`.
  IngotPluginFunction infer;
  IngotPluginFunction evaluate;
  void* user_data;
} IngotPluginOperator;

typedef struct IngotPlugin {
  uint32_t version;  ///< INGOT_PLUGIN_VERSION.
  size_t operator_count;
  const IngotPluginOperator* operators;
} IngotPlugin;

/// The plugin defines this. The result must stay valid while the library is loaded.
__attribute__((visibility("default"))) const IngotPlugin* ingot_plugin(void);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif

#endif
