// How a field of each type is read from what the user gave, and what Python's stubs call it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/given.h"

namespace ingot {

enum class OptionArity { Switch, Single, Repeated };

/// Each has `kArity`, `static T read(const Given&)` and `static std::string python()`.
template <class T>
struct OptionType;

struct SingleOption {
  static constexpr OptionArity kArity = OptionArity::Single;
};

struct RepeatedOption {
  static constexpr OptionArity kArity = OptionArity::Repeated;
};

template <>
struct OptionType<bool> {
  static constexpr OptionArity kArity = OptionArity::Switch;
  static bool read(const Given& given) { return given.truth(); }
  static std::string python() { return "bool"; }
};

template <class Number>
  requires std::is_arithmetic_v<Number>
struct OptionType<Number> : SingleOption {
  static Number read(const Given& given) { return given.number<Number>(); }
  static std::string python() { return std::is_integral_v<Number> ? "int" : "float"; }
};

template <>
struct OptionType<std::string> : SingleOption {
  static std::string read(const Given& given) { return given.text(); }
  static std::string python() { return "str"; }
};

template <>
struct OptionType<std::filesystem::path> : SingleOption {
  static std::filesystem::path read(const Given& given) { return given.text(); }
  static std::string python() { return "FilePath"; }
};

template <NamedEnum Enum>
struct OptionType<Enum> : SingleOption {
  static constexpr auto kNames = names_of(Enum{});

  static Enum read(const Given& given) {
    const auto found = std::ranges::find(kNames, given.text());
    require(found != kNames.end(), "it must be one of {}, but is {}",
            join({kNames.begin(), kNames.end()}), quote(given.text()));
    return static_cast<Enum>(found - kNames.begin());
  }
  static std::string python() {
    return formatted(R"(Literal["{}"])", join({kNames.begin(), kNames.end()}, R"(", ")"));
  }
};

template <class T>
struct OptionType<std::optional<T>> : OptionType<T> {};

template <class T>
struct OptionType<std::vector<T>> : RepeatedOption {
  static std::vector<T> read(const Given& given) {
    std::vector<T> values;
    for (const Given& item : given.items()) values.push_back(OptionType<T>::read(item));
    return values;
  }
  static std::string python() { return formatted("{0} | Iterable[{0}]", OptionType<T>::python()); }
};

/// Commas part its members too.
template <class T, class Order>
struct OptionType<std::set<T, Order>> : OptionType<std::vector<T>> {
  static std::set<T, Order> read(const Given& given) {
    const std::vector<T> values = OptionType<std::vector<T>>::read({given.parts(',')});
    return {values.begin(), values.end()};
  }
};

/// NAME=VALUE. A name may hold "=" too if the value is a fraction.
template <class T>
struct OptionType<std::map<std::string, T>> : RepeatedOption {
  static std::map<std::string, T> read(const Given& given) {
    std::map<std::string, T> values;
    for (const Given& entry : given.entries(std::is_floating_point_v<T>)) {
      const std::string& name = entry.name();
      T value =
          with_context([&] { return printable(name); }, [&] { return OptionType<T>::read(entry); });
      require(values.emplace(name, std::move(value)).second, "it names {} twice", quote(name));
    }
    return values;
  }
  static std::string python() { return formatted("Mapping[str, {}]", OptionType<T>::python()); }
};

}  // namespace ingot
