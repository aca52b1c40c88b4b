#include "pipeline/check/differences.h"

#include "compare/fidelity.h"
#include "pipeline/check/noise.h"

namespace ingot {
namespace {

constexpr Tolerance kFloatTolerance{.relative = 1e-3, .absolute = 1e-6, .of_rms = 2e-4};
constexpr unsigned kNoiseTrials = 8;
/// A difference may be about three times as large as the largest that noise caused.
constexpr double kMarginDecibels = 10;

Fidelity measure(const Datum& expected, const Datum& found, ElementType type) {
  FidelityMeter meter((kFloats | kTinyFloats).contains(type) ? kFloatTolerance : Tolerance{});
  meter.add(expected, found);
  return meter.result();
}

/// What an output's differences add up to.
struct Deviation {
  void add(const Fidelity& fidelity) {
    if (mismatch.empty()) mismatch = fidelity.mismatch;
    elements += fidelity.outside_tolerance;
    non_finite += fidelity.nan_mismatches + fidelity.infinity_mismatches;
    sqnr_db = std::min(sqnr_db, fidelity.sqnr_db);
  }

  /// How far apart two labels are means nothing.
  bool covers(const Deviation& other, bool are_labels) const {
    // Where noise decides the shape, it decides the elements too.
    if (!mismatch.empty()) return true;
    const bool is_near =
        are_labels || other.elements == 0 || other.sqnr_db >= sqnr_db - kMarginDecibels;
    return other.mismatch.empty() && other.non_finite <= non_finite && other.elements <= elements &&
           is_near;
  }

  std::string mismatch;
  std::int64_t elements = 0;
  std::int64_t non_finite = 0;
  double sqnr_db = kExactSqnr;
};

std::string in_words(const Fidelity& fidelity) {
  if (!fidelity.mismatch.empty()) return fidelity.mismatch;
  const std::string total = counted(fidelity.elements, "element");
  if (fidelity.outside_tolerance == 0) {
    return formatted("NaN or infinity on one side only, in {} of {}",
                     fidelity.nan_mismatches + fidelity.infinity_mismatches, total);
  }
  return formatted("off by up to {:.3g}, in {} of {}", fidelity.max_abs_error,
                   fidelity.outside_tolerance, total);
}

struct Suspect {
  std::size_t index;
  ElementType type;
  Fidelity fidelity;
  Deviation noise;

  bool is_explained() const {
    Deviation found;
    found.add(fidelity);
    return noise.covers(found, holds_labels(type));
  }
};

}  // namespace

std::vector<std::string> unexplained_differences(const Graph& graph, const Feed& feed,
                                                 std::span<const Datum> expected,
                                                 std::span<const Datum> candidate, int threads) {
  std::vector<Suspect> suspects;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const ElementType type = graph.outputs()[i].value->type.element;
    suspects.push_back({i, type, measure(expected[i], candidate[i], type)});
  }
  std::erase_if(suspects, std::mem_fn(&Suspect::is_explained));
  if (suspects.empty()) return {};

  NoisyRunner runner(graph.clone(), threads);
  for (unsigned trial = 0; trial < kNoiseTrials && !suspects.empty(); ++trial) {
    const std::optional<std::vector<Datum>> outputs = runner.run(feed, trial);
    if (!outputs) continue;
    for (Suspect& suspect : suspects) {
      suspect.noise.add(measure(expected[suspect.index], (*outputs)[suspect.index], suspect.type));
    }
    std::erase_if(suspects, std::mem_fn(&Suspect::is_explained));
  }
  std::vector<std::string> differences;
  for (const Suspect& suspect : suspects) {
    differences.push_back(formatted("output {}: {}", quote(graph.outputs()[suspect.index].name),
                                    in_words(suspect.fidelity)));
  }
  return differences;
}

}  // namespace ingot
