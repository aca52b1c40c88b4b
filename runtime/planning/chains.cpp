#include "runtime/planning/chains.h"

#include "runtime/cpu/threads.h"

namespace ingot {
namespace {

BandKernel* band_kernel(const Step& step) { return dynamic_cast<BandKernel*>(step.kernel.get()); }

bool feeds(const Step& step, const Step& next) {
  const Value* between = step.node->output();
  if (band_kernel(next) == nullptr || between->sole_reader() != next.node ||
      next.node->input(0) != between) {
    return false;
  }
  // An epilogue's operand can add an axis, after which the rows are others.
  const ImageWindow& writer = band_kernel(step)->layer().window;
  const ImageWindow& reader = band_kernel(next)->layer().window;
  return writer.images == reader.images && writer.vertical.output == reader.vertical.input;
}

}  // namespace

void chain_steps(Plan& plan) {
  std::vector<Step>& steps = plan.steps;
  for (std::size_t first = 0; first < steps.size(); ++first) {
    if (band_kernel(steps[first]) == nullptr) continue;
    std::vector<BandKernel*> kernels{band_kernel(steps[first])};
    std::size_t last = first;
    int most_threads = steps[first].threads;
    for (; last + 1 < steps.size() && feeds(steps[last], steps[last + 1]); ++last) {
      const ThreadScope threads(steps[last + 1].threads);
      kernels.push_back(band_kernel(steps[last + 1]));
      // A chain has its last step's threads, and a small step must not hold back a large one.
      if (2 * steps[last + 1].threads <= most_threads || !BandChain(kernels).pays()) {
        kernels.pop_back();
        break;
      }
      most_threads = std::max(most_threads, steps[last + 1].threads);
    }
    if (last == first) continue;
    StepChain chain{BandChain(kernels)};
    for (std::size_t index = first; index <= last; ++index) {
      chain.inputs.emplace_back(steps[index].inputs);
      steps[index].chain_end = last;
    }
    steps[last].chain = std::make_shared<const StepChain>(std::move(chain));
    first = last;
  }
}

}  // namespace ingot
