// Reads NumPy's .npz archives, compressed or not.
#pragma once

#include "base/files.h"
#include "ir/tensor.h"

struct zip;

namespace ingot {

/// Unpacks only the arrays that are asked for, so the others may hold anything.
class NpzArchive {
 public:
  explicit NpzArchive(SharedBytes file);

  /// The arrays' names, in the archive's order.
  const std::vector<std::string>& keys() const { return keys_; }

  Tensor read(std::size_t index) const;

 private:
  SharedBytes unpack(std::size_t index) const;

  SharedBytes file_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> keys_;
};

}  // namespace ingot
