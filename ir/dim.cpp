#include "ir/dim.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace ingot {

/// A factor that the algebra does not look into.
struct Dim::Atom {
  enum class Kind { Symbol, FloorDivide, Minimum, Maximum, Broadcast };
  Kind kind;
  std::string text;  ///< A symbol's name, or the expression written out.
  std::string key;   ///< Equal exactly for equal atoms, whatever characters names hold.
  Dim left;
  Dim right;
  bool non_negative;
};

struct Dim::Term {
  std::int64_t coefficient;
  std::vector<std::shared_ptr<const Atom>> factors;  ///< Sorted by key.
};

struct Dim::Algebra {
  using Factor = std::shared_ptr<const Atom>;
  using Kind = Atom::Kind;

  /// Bounds that keep the cost of one operation constant in deep graphs.
  static constexpr std::size_t kMaxKeyLength = 1000;
  static constexpr std::size_t kMaxTerms = 16;
  static constexpr std::size_t kMaxFactors = 16;

  static bool before(const Factor& a, const Factor& b) { return a->key < b->key; }
  static bool before_term(const Term& a, const Term& b) {
    return std::ranges::lexicographical_compare(a.factors, b.factors, before);
  }
  static bool alike(const Term& a, const Term& b) {
    return !before_term(a, b) && !before_term(b, a);
  }

  /// All terms, the constant one last.
  static std::vector<Term> terms(const Dim& dim) {
    std::vector<Term> all = dim.terms_ ? *dim.terms_ : std::vector<Term>{};
    if (dim.number_ != 0) all.push_back({dim.number_, {}});
    return all;
  }

  static Dim sum(std::vector<Term> all) {
    std::ranges::sort(all, before_term);
    std::vector<Term> merged;
    for (Term& term : all) {
      if (merged.empty() || !alike(merged.back(), term)) {
        merged.push_back(std::move(term));
      } else if (__builtin_add_overflow(merged.back().coefficient, term.coefficient,
                                        &merged.back().coefficient)) {
        return {};
      }
    }
    Dim result(0);
    if (!merged.empty() && merged.front().factors.empty()) result = merged.front().coefficient;
    std::erase_if(merged,
                  [](const Term& term) { return term.coefficient == 0 || term.factors.empty(); });
    if (merged.size() > kMaxTerms) return {};
    if (!merged.empty()) result.terms_ = std::make_shared<std::vector<Term>>(std::move(merged));
    return result;
  }

  static std::string write(const Dim& dim, std::string Atom::* part) {
    std::string text;
    for (const Term& term : terms(dim)) {
      std::vector<std::string> factors;
      if (term.coefficient != 1 || term.factors.empty()) {
        factors.push_back(std::to_string(term.coefficient));
      }
      for (const Factor& factor : term.factors) factors.push_back((*factor).*part);
      text += (text.empty() || term.coefficient < 0 ? "" : "+") + join(factors, "*");
    }
    return text.empty() ? "0" : text;
  }

  static Dim from_atom(Atom atom) {
    return sum({{1, {std::make_shared<const Atom>(std::move(atom))}}});
  }

  static Dim call(Kind kind, std::string_view name, Dim a, Dim b, bool non_negative) {
    std::string left = write(a, &Atom::key);
    std::string right = write(b, &Atom::key);
    if (left.size() + right.size() > kMaxKeyLength) return {};
    if (kind != Kind::FloorDivide && right < left) {
      std::swap(a, b);
      std::swap(left, right);
    }
    return from_atom({kind, formatted("{}({},{})", name, a, b),
                      formatted("{}({},{})", name, left, right), a, b, non_negative});
  }

  static const Atom* lone_atom(const Dim& dim) {
    if (!dim.terms_ || dim.number_ != 0 || dim.terms_->size() != 1) return nullptr;
    const Term& term = dim.terms_->front();
    return term.coefficient == 1 && term.factors.size() == 1 ? term.factors[0].get() : nullptr;
  }

  /// Whether `whole` is `kind` applied to `part` and something else, however nested.
  static bool absorbs(Kind kind, const Dim& whole, const Dim& part) {
    if (whole == part) return true;
    const Atom* atom = lone_atom(whole);
    return atom != nullptr && atom->kind == kind &&
           (absorbs(kind, atom->left, part) || absorbs(kind, atom->right, part));
  }

  static std::optional<Term> divide_exactly(const Term& term, const Term& divisor) {
    if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient != 0 ||
        !std::ranges::includes(term.factors, divisor.factors, before)) {
      return std::nullopt;
    }
    Term quotient{term.coefficient / divisor.coefficient, {}};
    std::ranges::set_difference(term.factors, divisor.factors, std::back_inserter(quotient.factors),
                                before);
    return quotient;
  }

  struct Interval {
    double least;
    double most;

    double size() const { return std::max(-least, most); }
  };

  static Interval interval(const Atom& atom, double largest_symbol) {
    if (atom.kind == Kind::Symbol) return {0, largest_symbol};
    const Interval a = interval(atom.left, largest_symbol);
    const Interval b = interval(atom.right, largest_symbol);
    if (atom.kind == Kind::Minimum) return {std::min(a.least, b.least), std::min(a.most, b.most)};
    if (atom.kind == Kind::Maximum) return {std::max(a.least, b.least), std::max(a.most, b.most)};
    if (atom.kind == Kind::Broadcast) return {0, std::max(a.most, b.most)};
    if (b.least < 0) return {-a.size(), a.size()};
    const double divisor = std::max(b.least, 1.0);
    return {std::min(std::floor(a.least / divisor), 0.0), std::max(a.most / divisor, 0.0)};
  }

  static Interval interval(const Dim& dim, double largest_symbol) {
    Interval sum{0, 0};
    for (const Term& term : terms(dim)) {
      const auto coefficient = static_cast<double>(term.coefficient);
      Interval own{coefficient, coefficient};
      for (const Factor& factor : term.factors) {
        const auto [least, most] = interval(*factor, largest_symbol);
        const auto [lowest, highest] =
            std::minmax({own.least * least, own.least * most, own.most * least, own.most * most});
        own = {lowest, highest};
      }
      sum = {sum.least + own.least, sum.most + own.most};
    }
    return sum;
  }

  static Dim substitute(const Atom& atom, const std::map<std::string, Dim>& symbols) {
    if (atom.kind == Kind::Symbol) {
      const auto found = symbols.find(atom.text);
      return found == symbols.end() ? symbol(atom.text) : found->second;
    }
    const Dim left = atom.left.substitute(symbols);
    const Dim right = atom.right.substitute(symbols);
    if (atom.kind == Kind::FloorDivide) return floor_divide(left, right);
    if (atom.kind == Kind::Broadcast) return broadcast(left, right);
    return atom.kind == Kind::Minimum ? minimum(left, right) : maximum(left, right);
  }
};

Dim Dim::symbol(const std::string& name) {
  return Algebra::from_atom(
      {Atom::Kind::Symbol, name, formatted("${}:{}", name.size(), name), {}, {}, true});
}

std::int64_t Dim::number() const {
  if (!is_number()) internal_fault("the size {} is not a number", *this);
  return number_;
}

std::optional<std::string> Dim::symbol_name() const {
  const Atom* atom = Algebra::lone_atom(*this);
  if (atom == nullptr || atom->kind != Atom::Kind::Symbol) return std::nullopt;
  return atom->text;
}

bool Dim::is_non_negative() const {
  return known_ && std::ranges::all_of(Algebra::terms(*this), [](const Term& term) {
           return term.coefficient >= 0 && std::ranges::all_of(term.factors, &Atom::non_negative);
         });
}

bool Dim::is_within(double bound, double largest_symbol) const {
  return known_ && Algebra::interval(*this, largest_symbol).size() <= bound;
}

Dim Dim::substitute(const std::map<std::string, Dim>& symbols) const {
  if (!terms_) return *this;
  Dim result = number_;
  for (const Term& term : *terms_) {
    Dim value = term.coefficient;
    for (const auto& factor : term.factors) value = value * Algebra::substitute(*factor, symbols);
    result = result + value;
  }
  return result;
}

bool operator==(const Dim& a, const Dim& b) {
  if (!a.known_ || !b.known_ || a.number_ != b.number_) return false;
  if (a.terms_ == b.terms_) return true;
  return a.terms_ && b.terms_ &&
         std::ranges::equal(*a.terms_, *b.terms_, [](const Dim::Term& x, const Dim::Term& y) {
           return x.coefficient == y.coefficient && Dim::Algebra::alike(x, y);
         });
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return checked_add(a.number_, b.number_);
  if (a.is_unknown() || b.is_unknown()) return {};
  std::vector<Dim::Term> all = Dim::Algebra::terms(a);
  std::ranges::move(Dim::Algebra::terms(b), std::back_inserter(all));
  return Dim::Algebra::sum(std::move(all));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return checked_multiply(a.number_, b.number_);
  if (a == 0 || b == 0) return 0;
  if (a.is_unknown() || b.is_unknown()) return {};
  std::vector<Dim::Term> all;
  for (const Dim::Term& x : Dim::Algebra::terms(a)) {
    for (const Dim::Term& y : Dim::Algebra::terms(b)) {
      Dim::Term term{};
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors),
                         Dim::Algebra::before);
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient) ||
          term.factors.size() > Dim::Algebra::kMaxFactors) {
        return {};
      }
      all.push_back(std::move(term));
    }
  }
  return Dim::Algebra::sum(std::move(all));
}

Dim floor_divide(const Dim& a, const Dim& b) {
  using Algebra = Dim::Algebra;
  if (a.is_number() && b.is_number()) return floor_divide(a.number_, b.number_);
  require(b != 0, "a size is divided by zero");
  if (a.is_unknown() || b.is_unknown()) return {};
  if (a == b) return 1;

  // Multiples of the divisor leave the division: (4n + m + 5) / 4 is n + 1 + (m + 1) / 4.
  const std::vector<Dim::Term> divisor = Algebra::terms(b);
  std::vector<Dim::Term> whole;
  std::vector<Dim::Term> rest;
  for (const Dim::Term& term : Algebra::terms(a)) {
    const auto quotient =
        divisor.size() == 1 ? Algebra::divide_exactly(term, divisor[0]) : std::nullopt;
    if (quotient) {
      whole.push_back(*quotient);
    } else if (term.factors.empty() && b.is_number() && b.number_ > 0) {
      whole.push_back({floor_divide(term.coefficient, b.number_), {}});
      const std::int64_t remainder = term.coefficient % b.number_;
      rest.push_back({remainder < 0 ? remainder + b.number_ : remainder, {}});
    } else {
      rest.push_back(term);
    }
  }
  const Dim remainder = Algebra::sum(std::move(rest));
  Dim fraction = 0;
  if (remainder.is_number() && b.is_number()) {
    fraction = floor_divide(remainder.number_, b.number_);
  } else if (remainder != 0) {
    fraction = Algebra::call(Algebra::Kind::FloorDivide, "div", remainder, b,
                             remainder.is_non_negative() && b.is_non_negative());
  }
  return Algebra::sum(std::move(whole)) + fraction;
}

Dim minimum(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return std::min(a.number_, b.number_);
  if (a.is_unknown() || b.is_unknown()) return {};
  constexpr auto kKind = Dim::Atom::Kind::Minimum;
  if (b == INT64_MAX || a == INT64_MIN || Dim::Algebra::absorbs(kKind, a, b)) return a;
  if (a == INT64_MAX || b == INT64_MIN || Dim::Algebra::absorbs(kKind, b, a)) return b;
  if ((b - a).is_non_negative()) return a;
  if ((a - b).is_non_negative()) return b;
  return Dim::Algebra::call(kKind, "min", a, b, a.is_non_negative() && b.is_non_negative());
}

Dim maximum(const Dim& a, const Dim& b) {
  const Dim smaller = minimum(a, b);
  if (smaller == a) return b;
  if (smaller == b) return a;
  if (smaller.is_unknown()) return {};
  return Dim::Algebra::call(Dim::Atom::Kind::Maximum, "max", a, b,
                            a.is_non_negative() || b.is_non_negative());
}

Dim broadcast(const Dim& a, const Dim& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  require(!differ(a, b), "the sizes {} and {} do not broadcast", a, b);
  if (a.is_number()) return a;
  if (b.is_number()) return b;
  if (a.is_unknown() || b.is_unknown()) return {};
  constexpr auto kKind = Dim::Atom::Kind::Broadcast;
  if (Dim::Algebra::absorbs(kKind, a, b)) return a;
  if (Dim::Algebra::absorbs(kKind, b, a)) return b;
  return Dim::Algebra::call(kKind, "broadcast", a, b, true);
}

std::string to_string(const Dim& dim) {
  return dim.is_unknown() ? "?" : printable(Dim::Algebra::write(dim, &Dim::Atom::text));
}

}  // namespace ingot
