// The C interface of libingot_runtime, which runs .ingot files. docs/embedding.md explains it.
//
// A program built against one release works with every later one: functions, statuses and constants
// are only ever added, and no struct that you allocate changes. Nothing here throws or prints.
// Handles may be freed in any order, and freeing null does nothing. A function that makes a handle
// sets it to null if it fails.
#ifndef INGOT_RUNTIME_H
#define INGOT_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this is C.

#define INGOT_API __attribute__((visibility("default")))

/// Later releases may add statuses. All but INGOT_OK are failures.
typedef int32_t IngotStatus;
enum {
  INGOT_OK = 0,
  INGOT_INVALID = 1,      ///< An argument, the model or the data breaks a rule.
  INGOT_UNSUPPORTED = 2,  ///< It is valid, but beyond this release or this machine's memory.
  INGOT_FILE_ERROR = 3,
  INGOT_BUFFER_TOO_SMALL = 4,
  INGOT_CANCELLED = 5,
  INGOT_TIMED_OUT = 6,
  INGOT_CHECK_FAILED = 7,   ///< The self-test ran, and its results are wrong.
  INGOT_INTERNAL_ERROR = 8  ///< A fault of Ingot's own.
};

/// Element types have the numbers of ONNX's `TensorProto.DataType`, also those not named here.
/// Types below 8 bits take a byte each, and a bool is a byte of 0 or 1.
enum {
  INGOT_ABSENT = 0,  ///< An optional output that has no value.
  INGOT_F32 = 1,
  INGOT_U8 = 2,
  INGOT_I8 = 3,
  INGOT_U16 = 4,
  INGOT_I16 = 5,
  INGOT_I32 = 6,
  INGOT_I64 = 7,
  INGOT_BOOL = 9,
  INGOT_F16 = 10,
  INGOT_F64 = 11,
  INGOT_U32 = 12,
  INGOT_U64 = 13,
  INGOT_BF16 = 16
};

/// For a rank or a size that only a run decides.
#define INGOT_DYNAMIC (-1)

/// An output buffer that starts at a multiple of this is written without a copy.
#define INGOT_ALIGNMENT 64

/// The library's release, as in "0.1.0".
INGOT_API const char* ingot_version(void);

/// Why this thread's latest failed call failed, in UTF-8. It is valid until the next one fails.
INGOT_API const char* ingot_last_error(void);

/// The bytes that one element takes, or 0 for a type that Ingot does not have.
INGOT_API size_t ingot_element_size(int32_t element);

/// Sets how many bytes the tensors of all models and sessions of this process may take at once. A
/// call that needs more fails with INGOT_UNSUPPORTED. 0 restores the defaults: the machine's memory
/// for all, and 4 GB for one tensor. Any thread may call it.
INGOT_API void ingot_set_max_memory(uint64_t bytes);

// Loading

typedef struct IngotLoadOptions IngotLoadOptions;

enum {
  /// The same as INGOT_STORAGE_COPY.
  INGOT_STORAGE_DEFAULT = 0,
  /// The source may change or go once the model is loaded.
  INGOT_STORAGE_COPY = 1,
  /// The source must stay as it is until the model and its sessions are freed. A file is mapped:
  /// it may be deleted or renamed over, but not written. Memory must start at a multiple of
  /// INGOT_ALIGNMENT.
  INGOT_STORAGE_IN_PLACE = 2
};

INGOT_API IngotStatus ingot_load_options_create(IngotLoadOptions** options);
INGOT_API void ingot_load_options_free(IngotLoadOptions* options);
INGOT_API IngotStatus ingot_load_options_set_storage(IngotLoadOptions* options, int32_t storage);

/// Copies the struct and the name. The functions, which must not throw, and `user_data` are used
/// until the models and their sessions are freed.
INGOT_API IngotStatus ingot_load_options_add_operator(IngotLoadOptions* options,
                                                      const IngotPluginOperator* op);

/// Adds the operators of a shared library. That runs its code, so it must be trusted.
INGOT_API IngotStatus ingot_load_options_add_plugin(IngotLoadOptions* options, const char* path);

// Models

/// It never changes, so any number of threads may use it. Its sessions share its weights.
typedef struct IngotModel IngotModel;

/// `options` may be null.
INGOT_API IngotStatus ingot_model_load_file(const char* path, const IngotLoadOptions* options,
                                            IngotModel** model);
INGOT_API IngotStatus ingot_model_load_memory(const void* data, size_t bytes,
                                              const IngotLoadOptions* options, IngotModel** model);
INGOT_API void ingot_model_free(IngotModel* model);

/// An input or output. It lives as long as its model's handle. Later releases may append fields.
typedef struct IngotValueInfo {
  const char* name;
  int32_t element;
  int32_t rank;
  const int64_t* shape;
  /// What the model calls each dynamic dimension, or "".
  const char* const* dim_names;
  /// Not 0 for an input that a run may leave out, or an output that may be absent.
  int32_t is_optional;
  /// Not 0 for a sequence of tensors, which this interface can neither take nor give.
  int32_t is_sequence;
} IngotValueInfo;

INGOT_API IngotStatus ingot_model_input_count(const IngotModel* model, size_t* count);
INGOT_API IngotStatus ingot_model_output_count(const IngotModel* model, size_t* count);
INGOT_API IngotStatus ingot_model_input(const IngotModel* model, size_t index,
                                        const IngotValueInfo** info);
INGOT_API IngotStatus ingot_model_output(const IngotModel* model, size_t index,
                                         const IngotValueInfo** info);

/// Gives null if the model has no such entry. The text lives as long as the model's handle.
INGOT_API IngotStatus ingot_model_metadata(const IngotModel* model, const char* key,
                                           const char** value);

/// Gives 1 if the file was written with `--self-test`, and otherwise 0.
INGOT_API IngotStatus ingot_model_has_self_test(const IngotModel* model, int32_t* has_one);

// Sessions

/// The memory and plans for one run at a time. Make one for each thread that runs the model.
typedef struct IngotSession IngotSession;

/// Each run computes on up to `threads` threads, the caller's among them. 0 means one for each CPU
/// that the process may use.
INGOT_API IngotStatus ingot_session_create(const IngotModel* model, int32_t threads,
                                           IngotSession** session);
INGOT_API void ingot_session_free(IngotSession* session);

/// Dense and row-major, and aligned for its element type.
typedef struct IngotTensor {
  int32_t element;
  int32_t rank;
  const int64_t* shape;
  const void* data;
  size_t bytes;  ///< Exactly those of the elements.
} IngotTensor;

typedef struct IngotInput {
  const char* name;
  IngotTensor tensor;
} IngotInput;

typedef struct IngotOutput {
  const char* name;
  /// Your memory for the elements, or null to leave them in the session's. It may overlap an input,
  /// but no other buffer.
  void* buffer;
  size_t capacity;  ///< In bytes.
  /// The run sets this. What of it lies in the session is valid until the next run has ended, so
  /// it may be that run's input.
  IngotTensor tensor;
} IngotOutput;

/// Reads the inputs where they lie, and gives the outputs that you name, in any order.
///
/// After INGOT_BUFFER_TOO_SMALL every `tensor` is set, and those that did not fit lie in the
/// session. Any other failure leaves each `tensor` as it was, but the buffers may have been
/// written. The session stays usable.
INGOT_API IngotStatus ingot_session_run(IngotSession* session, const IngotInput* inputs,
                                        size_t input_count, IngotOutput* outputs,
                                        size_t output_count);

/// Runs the sample that the file stores, and compares the results with those stored beside it.
/// Gives INGOT_CHECK_FAILED if this machine computes others, and INGOT_INVALID if there is no
/// self-test. It counts as a run, but leaves the outputs of the previous one valid.
INGOT_API IngotStatus ingot_session_run_self_test(IngotSession* session);

// Any thread may call the next three during a run. A run stops between two nodes.

/// Each run that starts later fails with INGOT_TIMED_OUT once it has taken this long. 0 lifts it.
INGOT_API IngotStatus ingot_session_set_time_limit(IngotSession* session, int64_t milliseconds);

/// The current run and all later ones fail with INGOT_CANCELLED, until `ingot_session_resume`.
INGOT_API IngotStatus ingot_session_cancel(IngotSession* session);
INGOT_API IngotStatus ingot_session_resume(IngotSession* session);

/// Keeps a model's state from run to run: the outputs that `--state` named, and each `present.X`
/// that has an input `past_key_values.X`. It runs on its session, which must outlive it.
typedef struct IngotStream IngotStream;

/// Gives INGOT_INVALID if the model has no state.
INGOT_API IngotStatus ingot_stream_create(IngotSession* session, IngotStream** stream);
INGOT_API void ingot_stream_free(IngotStream* stream);

/// As `ingot_session_run`, but no output may be a state. A state among the inputs replaces the
/// stream's own. No failure but INGOT_BUFFER_TOO_SMALL changes the state.
INGOT_API IngotStatus ingot_stream_run(IngotStream* stream, const IngotInput* inputs,
                                       size_t input_count, IngotOutput* outputs,
                                       size_t output_count);

/// Starts again with empty caches, and zeros for any other state.
INGOT_API IngotStatus ingot_stream_reset(IngotStream* stream);

/// Forgets the last tokens of the caches.
INGOT_API IngotStatus ingot_stream_rewind(IngotStream* stream, int64_t tokens);

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif

#endif
