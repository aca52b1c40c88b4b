#include "runtime/plugin.h"

#include <dlfcn.h>

#include "ir/custom_operator.h"
#include "runtime/plugin_call.h"

namespace ingot {
namespace {

std::shared_ptr<void> open_library(const std::filesystem::path& path) {
  // Without a slash, dlopen would search the system's folders in place of the current one.
  void* library = ::dlopen(("." / path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    raise_error(ErrorKind::File, formatted("cannot load the plugin {}: {}", quote(path.string()),
                                           printable(::dlerror())));
  }
  return {library, ::dlclose};
}

bool is_complete(const IngotPluginOperator& op) {
  return op.name != nullptr && *op.name != '\0' && op.infer != nullptr && op.evaluate != nullptr;
}

std::span<const IngotPluginOperator> operators_of(void* library) {
  const auto describe = reinterpret_cast<decltype(&ingot_plugin)>(::dlsym(library, "ingot_plugin"));
  require(describe != nullptr, "it is not an Ingot plugin: it has no function ingot_plugin");
  const IngotPlugin* plugin = describe();
  require(plugin != nullptr && plugin->version > 0, "its function ingot_plugin gives no plugin");
  if (plugin->version > INGOT_PLUGIN_VERSION) {
    unsupported("it needs version {} of the plugin interface, but this Ingot has {}",
                plugin->version, INGOT_PLUGIN_VERSION);
  }
  require(plugin->operator_count > 0 && plugin->operators != nullptr, "it has no operators");
  const std::span operators(plugin->operators, plugin->operator_count);
  for (const IngotPluginOperator& op : operators) {
    require(is_complete(op), "its operator {} lacks a name or a function", &op - operators.data());
  }
  return operators;
}

}  // namespace

void load_plugin(const std::filesystem::path& path, Registry& registry) {
  const std::shared_ptr<void> library = open_library(path);
  const auto operators = with_context([&] { return printable(path.string()); },
                                      [&] { return operators_of(library.get()); });
  for (const IngotPluginOperator& op : operators) add_plugin_operator(registry, op, library);
}

void add_plugin_operator(Registry& registry, const IngotPluginOperator& op,
                         const std::shared_ptr<void>& owner) {
  require(is_complete(op), "the operator lacks a name or a function");
  const auto infer = [op, owner](const Attributes& attributes, const Operands& in) {
    return infer_in_plugin(op, attributes, in);
  };
  const auto evaluate = [op, owner](const Attributes& attributes, Inputs in, Outputs out) {
    evaluate_in_plugin(op, attributes, in, out);
  };
  add_custom_operator(registry, {op.name, infer, evaluate});
}

Registry registry_with(const std::vector<std::filesystem::path>& plugins) {
  Registry registry = Registry::builtin();
  for (const std::filesystem::path& plugin : plugins) load_plugin(plugin, registry);
  return registry;
}

}  // namespace ingot
