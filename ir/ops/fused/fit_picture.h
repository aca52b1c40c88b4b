// A picture recipe as one node.
#pragma once

#include "ir/operator.h"
#include "ir/picture_geometry.h"

namespace ingot {

/// Takes RGB frames, u8 [batch, height, width, 3], and a table [1, 1, 256, channels] of f32 or u8.
/// It resizes the frames across and then down, in bytes, and replaces each byte with its entry in
/// the table. The result has its channels last. With one channel, the frames turn grey first.
struct FitPicture {
  static constexpr std::string_view kName = "FitPicture";
  static constexpr Signature kSignature{
      .inputs = {2, 2}, .types = {ElementType::U8}, .traits = Trait::Internal};
  static constexpr std::size_t kTable = 1;
  static constexpr std::int64_t kLevels = 256;

  PictureGeometry geometry;
  /// Red, green and blue.
  Extents pad_colour = {0, 0, 0};
  /// The result, and the table, have blue first.
  bool bgr = false;

  static void fields(auto& self, auto& visit) {
    visit("box_height", self.geometry.box.height);
    visit("box_width", self.geometry.box.width);
    visit("fit", self.geometry.fit);
    visit("crop_height", self.geometry.crop.height);
    visit("crop_width", self.geometry.crop.width);
    visit("fixed_height", self.geometry.fixed.height);
    visit("fixed_width", self.geometry.fixed.width);
    visit("multiple_of", self.geometry.multiple_of);
    visit("filter", self.geometry.filter);
    visit("pad_colour", self.pad_colour);
    visit("bgr", self.bgr);
  }
  Types infer(const Operands& in) const;
  void evaluate(Inputs in, Outputs out) const;

  /// Fills a row of one frame's size with the padding's bytes, before the table.
  void fill_padding(std::span<std::uint8_t> row, std::int64_t channels) const;
  /// Writes the entries for a row of bytes.
  void look_up(std::span<const std::uint8_t> row, const Tensor& table, std::byte* target) const;
};

/// `rgb` has three bytes for each of `grey`.
void to_grey(const std::uint8_t* rgb, std::span<std::uint8_t> grey);

}  // namespace ingot
