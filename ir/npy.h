// NumPy's .npy form of a tensor.
#pragma once

#include "base/files.h"
#include "ir/tensor.h"

namespace ingot {

bool is_npy(const SharedBytes& file);

/// Reads arrays of numbers and bools: every version, either byte order, C or Fortran order. The
/// elements stay in the file's bytes where they can be used as they are.
Tensor parse_npy(const SharedBytes& file);

/// Maps the file and parses it. Every error names the file.
Tensor read_npy(const std::filesystem::path& path);

/// The tensor in a type that NumPy has, with no value changed: bf16 and the floats below 16 bits
/// become f32, and the integers below 8 bits i8 or u8.
Tensor to_numpy_type(const Tensor& tensor);

/// What precedes the elements in the file, for a tensor whose type NumPy has.
std::string npy_header(const Tensor& tensor);

/// Writes `to_numpy_type(tensor)`. The file appears whole or not at all.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace ingot
