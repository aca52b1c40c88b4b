// The functions of ingot/runtime.h that make a model.
#include "runtime/api/boundary.h"
#include "runtime/api/model.h"
#include "runtime/cpu/fork_guard.h"
#include "runtime/format/loader.h"
#include "runtime/plugin.h"

using namespace ingot;
using namespace ingot::api;

static_assert(INGOT_ALIGNMENT == kTensorAlignment);

struct IngotLoadOptions {
  std::int32_t storage = INGOT_STORAGE_DEFAULT;
  /// None until an operator is added, since most loads need no copy of the built-in ones.
  std::optional<Registry> operators;

  bool is_in_place() const { return storage == INGOT_STORAGE_IN_PLACE; }
  const Registry& registry() const { return operators ? *operators : Registry::builtin(); }

  Registry& own_registry() {
    const ForkGuard guard;
    return operators ? *operators : operators.emplace(Registry::builtin());
  }
};

namespace {

template <class Load>
IngotStatus give_model(const IngotLoadOptions* options, IngotModel** model, const Load& load) {
  return give(model, [&] {
    const ForkGuard guard;
    const IngotLoadOptions defaults;
    const IngotLoadOptions& chosen = options != nullptr ? *options : defaults;
    return new IngotModel(load(chosen),
                          chosen.is_in_place() ? Constants::Shared : Constants::Private);
  });
}

}  // namespace

IngotStatus ingot_load_options_create(IngotLoadOptions** options) {
  return give(options, [] { return new IngotLoadOptions; });
}

void ingot_load_options_free(IngotLoadOptions* options) { delete options; }

IngotStatus ingot_load_options_set_storage(IngotLoadOptions* options, int32_t storage) {
  return status_of([&] {
    require(storage >= INGOT_STORAGE_DEFAULT && storage <= INGOT_STORAGE_IN_PLACE,
            "{} is no INGOT_STORAGE constant", storage);
    not_null(options, "the options' handle")->storage = storage;
  });
}

IngotStatus ingot_load_options_add_operator(IngotLoadOptions* options,
                                            const IngotPluginOperator* op) {
  return status_of([&] {
    add_plugin_operator(not_null(options, "the options' handle")->own_registry(),
                        *not_null(op, "the operator"));
  });
}

IngotStatus ingot_load_options_add_plugin(IngotLoadOptions* options, const char* path) {
  return status_of([&] {
    load_plugin(not_null(path, "the path"),
                not_null(options, "the options' handle")->own_registry());
  });
}

IngotStatus ingot_model_load_file(const char* path, const IngotLoadOptions* options,
                                  IngotModel** model) {
  return give_model(options, model, [&](const IngotLoadOptions& chosen) {
    const std::filesystem::path file = not_null(path, "the path");
    return load_whole_ingot(file, chosen.registry(),
                            chosen.is_in_place() ? Storage::InPlace : Storage::Copy);
  });
}

IngotStatus ingot_model_load_memory(const void* data, size_t bytes, const IngotLoadOptions* options,
                                    IngotModel** model) {
  return give_model(options, model, [&](const IngotLoadOptions& chosen) {
    SharedBytes file{{static_cast<const std::byte*>(not_null(data, "the data")), bytes}};
    if (chosen.is_in_place()) {
      require(reinterpret_cast<std::uintptr_t>(data) % kTensorAlignment == 0,
              "memory that is used in place must start at a multiple of {} bytes",
              kTensorAlignment);
      // The caller keeps it alive.
      file.owner = {data, [](const void* /*data*/) {}};
    }
    return load_whole_ingot(file, chosen.registry());
  });
}
