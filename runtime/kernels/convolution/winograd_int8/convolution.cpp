#include "runtime/kernels/convolution/winograd_int8/convolution.h"

#include "runtime/kernels/convolution/winograd_int8/choice.h"
#include "runtime/product/split.h"

namespace ingot::integer {
namespace {

/// A band's points are read once for each panel, so they should stay in the second-level cache.
constexpr std::int64_t kTileBandBytes = 128 * 1024;
/// With fewer squares a band does not repay reading the weights, which are 8 times as large.
constexpr std::int64_t kLeastBandSquares = 18;
constexpr std::int64_t kMostBandSquares = 36;
/// Multiples of this many are the most efficient.
constexpr std::int64_t kTileSquares = 6;

/// The output, cut into squares of 4 x 4 that are numbered image by image and row by row.
struct Squares {
  Squares(const FusedConv& op, const KernelRequest& request) {
    const Extents data = as_channels_first(request.input_shape(FusedConv::kData), true);
    const Extents weights = request.input_shape(FusedConv::kWeights);
    geometry = op.conv.geometry(data, weights);
    channels = data[1];
    maps = weights[0];
    down = ceil_divide(geometry.output[0], kSquareSide);
    across = ceil_divide(geometry.output[1], kSquareSide);
    count = data[0] * down * across;
  }

  bool suit_transforms() const {
    const Extents ones{1, 1};
    return geometry.kernel == Extents{kKernelSide, kKernelSide} && geometry.strides == ones &&
           geometry.dilations == ones && channels % 2 == 0 && channels >= panel_width();
  }

  WinogradSizes sizes() const {
    return {count / (down * across) * element_count(geometry.output), count, channels, maps};
  }

  /// The image, and the output row and column at which a square starts.
  std::array<std::int64_t, 3> corner(std::int64_t square) const {
    return {square / (down * across), square / across % down * kSquareSide,
            square % across * kSquareSide};
  }

  Geometry geometry;
  std::int64_t channels;
  std::int64_t maps;
  std::int64_t down;
  std::int64_t across;
  std::int64_t count;
};

/// A stride of whole cache lines, and an odd number of them, so that rows fall in different sets.
template <class T>
std::int64_t odd_stride(std::int64_t count) {
  constexpr std::int64_t kLine = kTensorAlignment / sizeof(T);
  return (ceil_divide(count, kLine) | 1) * kLine;
}

/// The entries of the WeightCache that a kernel keeps alive for the plans of other shapes.
struct Cached {
  std::shared_ptr<const int> pairs_in_run;
  std::shared_ptr<const std::optional<WinogradWeights>> weights;
};

class WinogradSums final : public NodeSums {
 public:
  WinogradSums(const Squares& squares, Cached cached, int zero_point)
      : squares_(squares),
        cached_(std::move(cached)),
        weights_(cached_.weights->value()),
        padding_(squares.channels, static_cast<std::uint8_t>(zero_point)),
        band_(round_up(
            std::min(squares.count, std::clamp(kTileBandBytes / (kPoints * 2 * squares.channels),
                                               kLeastBandSquares, kMostBandSquares)),
            kTileSquares)),
        piece_(std::min(kPieceChannels, round_up(squares.maps, panel_width()))),
        points_stride_(odd_stride<std::int16_t>(band_ * squares.channels)),
        products_stride_(odd_stride<std::int32_t>(band_ * panel_width())),
        lines_stride_(odd_stride<std::int32_t>(band_ * kSquareSide * piece_)) {}

  std::string name() const override { return "vector:winograd_int8"; }
  int pairs_in_run() const override { return 0; }
  std::int64_t channels() const override { return squares_.maps; }
  std::size_t scratch_bytes() const override { return thread_count() * workspace_bytes(); }

  /// The zero point is the one that it was made for.
  void run(Inputs in, const Tensor& /*data_zero_point*/, std::byte* scratch,
           const SumSink& sink) const override {
    const std::uint8_t* data = in[FusedConv::kData].bits<std::uint8_t>().data();
    const gemm::Split split({.rows = squares_.count,
                             .panels = ceil_divide(squares_.maps, panel_width()),
                             .cost = kPoints * squares_.channels,
                             .least_rows = kLeastBandSquares});
    split.run([&](const gemm::Share& share) {
      const Workspace space = workspace(scratch);
      const std::int64_t height = even_piece(share.rows.size(), band_, kTileSquares);
      const std::int64_t end = std::min(squares_.maps, share.panels.end * panel_width());
      for (std::int64_t first = share.rows.begin; first < share.rows.end; first += height) {
        const std::int64_t count = std::min(height, share.rows.end - first);
        for (std::int64_t i = 0; i < count; ++i) {
          read_patch(data, first + i,
                     {space.points.data + (i * squares_.channels), points_stride_});
        }
        for (std::int64_t map = share.panels.begin * panel_width(); map < end; map += piece_) {
          // The rows of this part are squares.
          const SumTile tile{first, count, map, std::min(piece_, end - map)};
          multiply(tile, space);
          write_lines(tile, space.lines, sink);
        }
      }
    });
  }

 private:
  /// One thread's memory.
  struct Workspace {
    Strided<std::int16_t> points;    ///< [point][square][channel] of a band.
    Strided<std::int32_t> products;  ///< [point][square][map] of a panel.
    Strided<std::int32_t> lines;     ///< [line][square][pixel][map] of a tile.
    std::byte* buffer;
  };

  std::size_t workspace_bytes() const {
    return weights_.buffer_bytes() + (kPoints * points_stride_ * sizeof(std::int16_t)) +
           (((kPoints * products_stride_) + (kSquareSide * lines_stride_)) * sizeof(std::int32_t));
  }

  Workspace workspace(std::byte* scratch) const {
    const Strided points{
        reinterpret_cast<std::int16_t*>(scratch + (thread_index() * workspace_bytes())),
        points_stride_};
    const Strided products{reinterpret_cast<std::int32_t*>(points[kPoints]), products_stride_};
    const Strided lines{products[kPoints], lines_stride_};
    return {points, products, lines, reinterpret_cast<std::byte*>(lines[kSquareSide])};
  }

  void read_patch(const std::uint8_t* data, std::int64_t square,
                  Strided<std::int16_t> points) const {
    const Geometry& geometry = squares_.geometry;
    const auto [image, top, left] = squares_.corner(square);
    const auto [height, width] = std::pair(geometry.input[0], geometry.input[1]);
    const std::int64_t first_x = left - geometry.pads_begin[1];
    const std::int64_t begin = std::max<std::int64_t>(0, -first_x);
    const std::int64_t end = std::min(kPatchSide, width - first_x);
    std::array<const std::uint8_t*, kPoints> pixels;
    pixels.fill(padding_.data());
    for (std::int64_t row = 0; row < kPatchSide; ++row) {
      const std::int64_t y = top + row - geometry.pads_begin[0];
      if (y < 0 || y >= height) continue;
      const std::int64_t first = (((image * height) + y) * width) + first_x;
      for (std::int64_t x = begin; x < end; ++x) {
        pixels[(row * kPatchSide) + x] = data + ((first + x) * squares_.channels);
      }
    }
    transform_patch(pixels, padding_.front(), squares_.channels, points);
  }

  void multiply(const SumTile& tile, const Workspace& space) const {
    const std::int64_t width = panel_width();
    for (std::int64_t map = 0; map < tile.channel_count; map += width) {
      weights_.multiply({space.points.data, points_stride_}, tile.row_count,
                        tile.first_channel + map, space.products, space.buffer);
      transform_squares({space.products.data, products_stride_}, tile.row_count,
                        {space.lines.data + map, lines_stride_}, piece_);
    }
  }

  /// The squares that lie side by side give one run of pixels in each of their lines.
  void write_lines(const SumTile& tile, Strided<std::int32_t> lines, const SumSink& sink) const {
    const Extents& output = squares_.geometry.output;
    const std::int64_t stride = piece_;
    for (std::int64_t done = 0; done < tile.row_count;) {
      const auto [image, top, left] = squares_.corner(tile.first_row + done);
      const std::int64_t pixels = std::min(output[1] - left, (tile.row_count - done) * kSquareSide);
      for (std::int64_t line = 0; line < std::min(kSquareSide, output[0] - top); ++line) {
        sink({(((image * output[0]) + top + line) * output[1]) + left,
              pixels,
              tile.first_channel,
              tile.channel_count,
              {lines[line] + (done * kSquareSide * stride), stride}});
      }
      done += ceil_divide(pixels, kSquareSide);
    }
  }

  Squares squares_;
  Cached cached_;
  const WinogradWeights& weights_;
  std::vector<std::uint8_t> padding_;  ///< One pixel of the zero point.
  /// The most squares and maps that are worked on together.
  std::int64_t band_;
  std::int64_t piece_;
  std::int64_t points_stride_;
  std::int64_t products_stride_;
  std::int64_t lines_stride_;
};

bool has_symmetric_constant_weights(const Operands& in) {
  if (in.constant(FusedConv::kWeights) == nullptr) return false;
  if (!in.has(FusedConv::kWeightZeroPoint)) return true;
  const Tensor* zero_points = in.constant(FusedConv::kWeightZeroPoint);
  return zero_points != nullptr &&
         std::ranges::all_of(zero_points->values<std::int8_t>(), std::logical_not());
}

}  // namespace

std::unique_ptr<NodeSums> winograd_sums(const FusedConv& op, const KernelRequest& request,
                                        const std::function<int()>& direct_pairs_in_run) {
  if (!op.channels_last || op.conv.group != 1 || request.in.rank(FusedConv::kData) != 4 ||
      !has_symmetric_constant_weights(request.in)) {
    return nullptr;
  }
  const Squares squares(op, request);
  if (!squares.suit_transforms()) return nullptr;
  const Tensor& weights = *request.in.constant(FusedConv::kWeights);
  Cached cached;
  const std::optional<WinogradWeights::Form> form = choose_winograd(squares.sizes(), [&] {
    cached.pairs_in_run = request.weights.get(weights, "pairs in a run", direct_pairs_in_run);
    return *cached.pairs_in_run;
  });
  if (!form) return nullptr;
  cached.weights = request.weights.get(weights, std::to_string(static_cast<int>(*form)),
                                       [&] { return WinogradWeights::of(weights, *form); });
  if (!cached.weights->has_value()) return nullptr;
  return std::make_unique<WinogradSums>(squares, std::move(cached), op.input->zero_point);
}

}  // namespace ingot::integer
