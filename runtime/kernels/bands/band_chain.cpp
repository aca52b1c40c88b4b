#include "runtime/kernels/bands/band_chain.h"

#include <ranges>
#include <utility>

#include "runtime/cpu/machine.h"
#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

/// The rings aim at this share of the cache, and the weights must fit it. Smaller values stay in
/// the cache without a chain.
std::size_t cache_share() { return machine().cache_bytes / 4; }

/// Taller bands gain nothing more.
constexpr std::int64_t kMostStepPixels = 1024;

/// The work that threads may repeat where their rows meet.
constexpr double kMostRepeated = 0.1;

}  // namespace

/// One thread's way down some rows of one image.
class BandChain::Walk {
 public:
  Walk(const BandChain& chain, const Tensor& input, Tensor& output, std::int64_t image,
       std::byte* scratch)
      : chain_(chain),
        source_(chain.links_.front().kernel->image_in(input, image)),
        output_(output),
        image_(image),
        scratch_(scratch),
        next_(chain.links_.size()) {}

  /// Computes those of a link's rows [begin, end) that it has not yet, after what they read.
  void pull(std::size_t index, std::int64_t begin, std::int64_t end) {
    const Link& link = chain_.links_[index];
    const WindowAxis& down = link.window().vertical;
    std::int64_t& next = next_[index];
    for (next = std::max(next, begin); next < end;) {
      Band band{source_, next, std::min(link.step, end - next)};
      const std::int64_t row = (image_ * down.output) + next;
      if (index + 1 == next_.size()) {
        band.place = link.kernel->place_in(output_, row);
      } else {
        const std::int64_t in_ring = next % link.ring_rows;
        band.count = std::min(band.count, link.ring_rows - in_ring);
        band.place = {scratch_ + link.ring_offset + (in_ring * link.row_bytes()),
                      link.kernel->layer().output_pixel_bytes(),
                      row * link.window().horizontal.output};
      }
      if (index > 0) {
        const Link& before = chain_.links_[index - 1];
        const std::int64_t top = down.start(next);
        pull(index - 1, top, std::min(top + down.span(band.count), down.input));
        band.source = {scratch_ + before.ring_offset, before.row_bytes(), before.ring_rows};
      }
      link.kernel->compute(band, scratch_ + chain_.ring_bytes_);
      next += band.count;
    }
  }

 private:
  const BandChain& chain_;
  ImageRows source_;
  Tensor& output_;
  std::int64_t image_;
  std::byte* scratch_;
  std::vector<std::int64_t> next_;  ///< For each link, the first row that it has not passed.
};

BandChain::BandChain(const std::vector<BandKernel*>& kernels) {
  for (BandKernel* kernel : kernels) {
    links_.push_back({kernel});
    kernel_bytes_ = std::max(kernel_bytes_, kernel->band_scratch_bytes());
  }
  const ImageWindow& last = links_.back().window();
  std::int64_t rows =
      std::min(last.vertical.output, ceil_divide(kMostStepPixels, last.horizontal.output));
  for (set_step(rows); rows > 1 && ring_bytes_ > cache_share();) set_step(--rows);
}

void BandChain::set_step(std::int64_t rows) {
  ring_bytes_ = 0;
  links_.back().step = rows;
  for (std::size_t index = links_.size() - 1; index > 0; --index) {
    const WindowAxis& down = links_[index].window().vertical;
    Link& before = links_[index - 1];
    before.step = std::min(links_[index].step * down.stride, down.input);
    before.ring_rows = std::min(down.span(links_[index].step), down.input);
    before.ring_offset = ring_bytes_;
    ring_bytes_ += aligned_size(before.ring_rows * before.row_bytes());
  }
}

std::int64_t BandChain::cost_of(std::int64_t rows) const {
  std::int64_t cost = 0;
  for (const Link& link : std::views::reverse(links_)) {
    cost += rows * link.kernel->row_cost();
    rows = std::min(link.window().vertical.span(rows), link.window().vertical.input);
  }
  return cost;
}

bool BandChain::pays() const {
  std::size_t weight_bytes = 0;
  for (const Link& link : links_) {
    weight_bytes += link.kernel->weight_bytes();
    const std::int64_t bytes =
        link.window().output_pixels() * link.kernel->layer().output_pixel_bytes();
    if (&link != &links_.back() && std::cmp_less_equal(bytes, cache_share())) return false;
  }
  const std::int64_t height = links_.back().window().vertical.output;
  const std::int64_t share =
      std::min(height, ceil_divide(links_.back().window().images * height, thread_count()));
  const double repeated = (static_cast<double>(cost_of(share)) * static_cast<double>(height) /
                           static_cast<double>(cost_of(height) * share)) -
                          1;
  // A pair spares memory traffic even if its ring is too large for this cache.
  const bool rings_fit = links_.size() == 2 || ring_bytes_ <= 3 * cache_share();
  return rings_fit && weight_bytes <= cache_share() && repeated <= kMostRepeated;
}

std::size_t BandChain::scratch_bytes() const { return thread_count() * own_bytes(); }

void BandChain::run(std::span<const Inputs> inputs, Tensor& output, std::byte* scratch) const {
  for (std::size_t index = 0; index < links_.size(); ++index)
    links_[index].kernel->bind(inputs[index]);
  const ImageWindow& last = links_.back().window();
  const std::int64_t height = last.vertical.output;
  parallel_for(last.images * height, cost_of(1), [&](std::int64_t begin, std::int64_t end) {
    std::byte* const own = scratch + (thread_index() * own_bytes());
    for_each_image(begin, end, height,
                   [&](std::int64_t image, std::int64_t first, std::int64_t count) {
                     Walk(*this, inputs.front()[0], output, image, own)
                         .pull(links_.size() - 1, first, first + count);
                   });
  });
}

}  // namespace ingot
