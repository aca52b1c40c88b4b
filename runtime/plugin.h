// Loads custom operators from a shared library. runtime/include/ingot/plugin.h is its interface.
#pragma once

#include <filesystem>

#include "ir/registry.h"
#include "runtime/include/ingot/plugin.h"

namespace ingot {

/// Adds the library's operators to the registry, or none if that raises an error. The library
/// stays loaded while any of them lives. Loading runs its code, so it must be trusted.
void load_plugin(const std::filesystem::path& path, Registry& registry);

/// Ingot's operators, and those of these libraries.
Registry registry_with(const std::vector<std::filesystem::path>& plugins);

/// Copies the struct and the name. `owner` lives as long as anything can call the functions.
void add_plugin_operator(Registry& registry, const IngotPluginOperator& op,
                         const std::shared_ptr<void>& owner = nullptr);

}  // namespace ingot
