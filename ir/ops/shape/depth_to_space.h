// Moving elements between the channels of an NCHW image and square blocks of its pixels.
#pragma once

#include "ir/operator.h"
#include "ir/ops/shape/strided_view.h"

namespace ingot {

/// Whether the channels are ordered by place in the block first (DCR) or last (CRD).
enum class BlockOrder { DepthColumnRow, ColumnRowDepth };

constexpr auto names_of(BlockOrder /*order*/) {
  return std::to_array<std::string_view>({"DCR", "CRD"});
}

struct DepthToSpace {
  static constexpr std::string_view kName = "DepthToSpace";
  static constexpr Signature kSignature{.traits = Trait::SelectsElements};

  std::int64_t blocksize = 1;
  BlockOrder mode = BlockOrder::DepthColumnRow;

  static void fields(auto& self, auto& visit) {
    visit.required("blocksize", self.blocksize);
    visit("mode", self.mode);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { view(in[0].shape()).copy(in[0], out[0]); }
  StridedView view(const Extents& image) const;
};

/// Undoes DepthToSpace in mode DCR.
struct SpaceToDepth {
  static constexpr std::string_view kName = "SpaceToDepth";
  static constexpr Signature kSignature = DepthToSpace::kSignature;

  std::int64_t blocksize = 1;

  static void fields(auto& self, auto& visit) { visit.required("blocksize", self.blocksize); }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const { view(in[0].shape()).copy(in[0], out[0]); }
  StridedView view(const Extents& image) const;
};

}  // namespace ingot
