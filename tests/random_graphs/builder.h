// Builds a graph while running it on two feeds, so that a motif sees real sizes, and so that only
// nodes that work on both stay in the graph.
#pragma once

#include <array>

#include "ir/graph.h"
#include "tests/random_graphs/dice.h"

namespace ingot::test {

inline constexpr std::size_t kRuns = 2;
using Values = std::vector<Value*>;

/// The size of an axis in each run.
struct Size {
  Size(std::int64_t fixed) : runs{fixed, fixed} {}
  Size(std::int64_t first, std::int64_t second) : runs{first, second}, is_dynamic(true) {}

  std::array<std::int64_t, kRuns> runs;
  bool is_dynamic = false;
};
using Sizes = std::vector<Size>;

struct Range {
  double low = -1;
  double high = 1;
};

/// Raised where a motif does not suit its input. The nodes that it added so far stay as dead code.
struct Misfit : std::exception {};
void need(bool condition);

class Builder : public Dice {
 public:
  explicit Builder(std::uint64_t seed, Graph::Role role = Graph::Role::Main);

  Graph graph;
  /// How often `slips` says yes.
  double slip_rate = 0;

  /// Whether to get this detail of a pattern wrong, and so make a near miss.
  bool slips() { return chance(slip_rate); }

  // Sources. In a body, `input` gives a constant. Some passes go by the `ending` of its name.
  Value* input(const Sizes& sizes, Range range = {}, ElementType type = ElementType::F32,
               std::string_view ending = {});
  Value* input(Type type, const std::array<Datum, kRuns>& data);
  Value* constant(const Tensor& tensor);
  Value* integers(const Extents& values) { return constant(Tensor::vector(values)); }
  Value* integer(std::int64_t value) { return constant(Tensor::scalar(value)); }
  Value* filled(const Extents& shape, double value, ElementType type = ElementType::F32);
  /// Random numbers, which other nodes often share.
  Value* weights(const Extents& shape, Range range = {}, ElementType type = ElementType::F32);

  Value* op(std::string_view name, Values inputs, Attributes attributes = {});
  Values op(std::string_view name, Values inputs, Attributes attributes, std::size_t outputs);
  Values add(NodeSpec spec);

  // What a value is in the two runs, whatever its type tells.
  const std::array<Datum, kRuns>& data(const Value* value) const { return data_.at(value); }
  std::int64_t rank(const Value* value) const { return data(value)[0].tensor().rank(); }
  Sizes sizes(const Value* value) const;
  /// Needs the size to be the same in both runs. The axis may count from the end.
  std::int64_t size(const Value* value, std::int64_t axis) const;
  /// Whether it is f32, with no number so large that rounding would drown the rest.
  bool is_tame(const Value* value) const;

  /// The tame outputs of all nodes so far.
  const Values& tame_values() const { return tame_values_; }

 private:
  Tensor random(const Extents& shape, Range range, ElementType type);
  std::array<std::vector<Datum>, kRuns> try_out(const NodeSpec& spec) const;
  void check_type(const Value* value) const;

  std::map<const Value*, std::array<Datum, kRuns>> data_;
  std::array<std::map<std::string, Dim>, kRuns> symbols_;
  std::multimap<std::tuple<Extents, double, double, ElementType>, Value*> weights_;
  Values tame_values_;
  std::string prefix_;
};

}  // namespace ingot::test
