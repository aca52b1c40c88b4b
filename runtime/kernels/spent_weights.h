// Gives back the memory of weights that a packed copy has made needless.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "ir/graph.h"

namespace ingot {

/// Safe to use from several threads. Whatever reads a constant's elements, other than through its
/// packed copy, must call `restore` first.
class SpentWeights {
 public:
  /// Writes the elements again, and keeps the packed copy alive until then.
  using Unpack = std::function<void(std::byte* elements)>;

  /// Admits the large weights that one FusedMatMul alone reads. The graph's constants must lie in
  /// ordinary memory that nothing else uses.
  void admit_weights_of(const Graph& graph);

  /// Does nothing unless the constant is admitted and was never restored.
  void give_up(const Tensor& constant, Unpack unpack);

  /// From now on these keep their elements.
  void restore(const std::vector<Operand>& inputs);
  void restore_all();

 private:
  std::mutex mutex_;
  /// By the address of their elements. The function is empty while those are there.
  std::map<const std::byte*, Unpack> admitted_;
};

}  // namespace ingot
