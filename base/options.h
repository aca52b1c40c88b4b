// Options, each declared once, as the initializer of the field that takes its value:
//
//   bool fast = option(fast, "--fast", "", "Take less time");
//
// The command line, Python's keywords and the command reference all follow from that. The field's
// type says how a value is read: see base/option_types.h.
#pragma once

#include "base/option_types.h"

namespace ingot {

struct OptionExtras {
  /// The heading in the help.
  std::string_view group;
  bool is_required = false;
  /// Whether a list also goes on after its first value, as in `--profile a.json b.json`.
  bool takes_several = false;
  bool is_keyword = true;
  /// In place of the type's own annotation.
  std::string_view python;
  /// For a whole number, the least and the most.
  std::optional<std::pair<std::int64_t, std::int64_t>> range;
};

struct Option {
  /// As in "--fast" and "-o,--output". Without dashes, the option goes by its position.
  std::string_view flag;
  /// What stands for the value in the help.
  std::string_view form;
  std::string_view help;
  OptionExtras extras;
  OptionArity arity;
  std::string (*python)();
  void (*read)(const Given& given, void* field);
  void* field;

  /// As in "--output".
  std::string_view long_flag() const { return flag.substr(flag.find(',') + 1); }
  /// As in "min_sqnr".
  std::string keyword() const;

  /// Raises Invalid, naming the flag, for a value that it cannot take.
  void set(const Given& given) const;
};

/// Hears of each option that this thread declares from its making until `close`.
class OptionList {
 public:
  OptionList();
  OptionList(const OptionList&) = delete;
  OptionList& operator=(const OptionList&) = delete;
  ~OptionList() { close(); }

  static void hear(const Option& option);
  void close() const;

  const std::vector<Option>& all() const { return options_; }

  /// By its keyword, or its flag without the first dashes. Null if there is none.
  const Option* find(std::string name) const;

  /// A line for each, with tabs between its flag, form, help, group, keyword and annotation.
  std::string describe() const;

 private:
  std::vector<Option> options_;
};

/// A struct at its defaults, with the options that set its fields, in their order.
template <class Fields>
struct Declared {
  Declared() { options.close(); }

  OptionList options;
  Fields fields{};
};

/// Returns the default. Outside of a `Declared`, that is all that it does.
template <class T>
T option(T& field, std::string_view flag, std::string_view form, std::string_view help,
         const OptionExtras& extras = {}, std::type_identity_t<T> usual = {}) {
  using Type = OptionType<T>;
  const auto read = [](const Given& given, void* target) {
    *static_cast<T*>(target) = Type::read(given);
  };
  OptionList::hear({flag, form, help, extras, Type::kArity, Type::python, read, &field});
  return usual;
}

}  // namespace ingot
