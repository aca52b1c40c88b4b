// The one dimension type: a number, an expression over the sizes of the model's inputs, or unknown.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/extents.h"

namespace ingot {

/// Expressions are kept as sums of products, so that most equal ones compare equal. An expression
/// that overflows or grows too long becomes unknown; arithmetic on two numbers raises Invalid.
class Dim {
 public:
  /// Unknown: any integer at all.
  Dim() = default;
  Dim(std::int64_t number) : known_(true), number_(number) {}

  /// A size, so never negative. Symbols of one name are equal.
  static Dim symbol(const std::string& name);

  bool is_unknown() const { return !known_; }
  bool is_number() const { return known_ && !terms_; }

  /// Raises Internal unless `is_number()`.
  std::int64_t number() const;

  /// The name, if this is one symbol alone.
  std::optional<std::string> symbol_name() const;

  /// True only where that is certain.
  bool is_non_negative() const;

  /// Whether it certainly lies within ±`bound` while no symbol is above `largest_symbol`.
  bool is_within(double bound, double largest_symbol) const;

  /// The expression with the given symbols replaced.
  Dim substitute(const std::map<std::string, Dim>& symbols) const;

  /// True only where the two are certainly equal: an unknown does not even equal itself.
  friend bool operator==(const Dim& a, const Dim& b);

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim floor_divide(const Dim& a, const Dim& b);
  friend Dim minimum(const Dim& a, const Dim& b);
  friend Dim maximum(const Dim& a, const Dim& b);

  /// The size that two sizes broadcast to. Raises Invalid if they certainly do not.
  friend Dim broadcast(const Dim& a, const Dim& b);

  friend std::string to_string(const Dim& dim);

 private:
  struct Atom;
  struct Term;
  struct Algebra;

  bool known_ = false;
  std::int64_t number_ = 0;                         ///< The constant term.
  std::shared_ptr<const std::vector<Term>> terms_;  ///< Sorted, and null if there are none.
};

inline Dim operator-(const Dim& a, const Dim& b) { return a + (b * -1); }

/// The divisor must be positive.
inline Dim ceil_divide(const Dim& a, const Dim& b) { return floor_divide(a + b - 1, b); }

/// True only where the two are certainly different.
inline bool differ(const Dim& a, const Dim& b) {
  return a.is_number() && b.is_number() && a.number() != b.number();
}

using Dims = std::vector<Dim>;

Dims to_dims(const Extents& extents);

/// The numbers, if every dimension is one.
std::optional<Extents> to_extents(const Dims& dims);

Dim product(std::span<const Dim> dims);

/// NumPy's broadcasting. Raises Invalid if the shapes certainly do not fit.
Dims broadcast(const Dims& a, const Dims& b);

/// The more telling of two sizes that an operator needs to be equal. Raises Invalid, naming
/// `what`, if they differ.
Dim unify(const Dim& a, const Dim& b, std::string_view what);

std::string to_string(const Dims& dims);

}  // namespace ingot
