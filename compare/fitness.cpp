#include "compare/fitness.h"

#include "base/figures.h"
#include "base/text.h"

namespace ingot {
namespace {

/// How far below the bound for plain values the SQNR may be: where the kind's own figures judge
/// too, and for a part of an output or one that is only on the way to a result.
constexpr double kWithOwnFiguresDb = 5;
constexpr double kForPartsDb = 10;
/// The least share of the samples or rows that must be sound.
constexpr double kSoundShare = 0.95;

double share(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 1;
}

bool is_judged(const std::optional<GroupFidelity>& part, const Fidelity& fidelity) {
  return part && fidelity.kind != OutputKind::Embedding && fidelity.kind != OutputKind::State &&
         !fidelity.is_listed &&
         !(fidelity.are_probabilities &&
           (part->max_abs_error <= kPlainError || fidelity.kind == OutputKind::Classes));
}

class Failures {
 public:
  template <class... Args>
  void add_if(bool has_failed, FormatString<Args...> pattern, const Args&... args) {
    if (has_failed) list.push_back(formatted(pattern, args...));
  }

  void add_share(std::string_view what, double found, double bound, std::int64_t count) {
    add_if(count > 0 && found < eased_share(bound, count), "{} is {}, below {:.4g}%", what,
           percent(found), 100 * bound);
  }

  std::vector<std::string> list;
};

std::string name_of(const GroupFidelity& group) {
  return group.channels == 1 ? formatted("channel {} of axis {}", group.first, group.axis)
                             : formatted("a group of {} channels on one scale, from {} of axis {},",
                                         group.channels, group.first, group.axis);
}

void judge_samples(const Fidelity& fidelity, const SpreadFigures& spread, Failures& failures) {
  // A saturated probability is tiny and may be far off at once, and a rare decision does flip.
  constexpr std::int64_t kSamplesPerFlip = 100;
  const bool has_lost = fidelity.are_probabilities
                            ? spread.plainly_lost_samples > spread.samples / kSamplesPerFlip
                            : spread.lost_samples > 0;
  const bool has_weak = fidelity.kind == OutputKind::Values && !fidelity.are_probabilities &&
                        share(spread.samples - spread.weak_samples, spread.samples) <
                            eased_share(kSoundShare, spread.samples);
  if (!has_lost && !has_weak) return;
  const SampleFidelity& worst = *spread.worst_sample;
  failures.add_if(true, "{} of {} below {:g} dB; the worst is sample {} ({}), at {:.1f} dB",
                  has_lost ? spread.lost_samples : spread.weak_samples,
                  counted(spread.samples, "sample"), has_lost ? kLostSqnr : kWeakSqnr, worst.index,
                  quote(worst.name), worst.sqnr_db);
}

double pooled_sqnr(const Fidelity& fidelity) {
  if (fidelity.signal) return fidelity.signal->spectral_db;
  if (!fidelity.spread) return kExactSqnr;
  // The logits of hopeless classes may all lie at one offset, and their error means little.
  if (fidelity.kind == OutputKind::Classes && !fidelity.is_guess)
    return std::min(fidelity.sqnr_db, fidelity.spread->about_mean_db + kForPartsDb);
  // Embeddings of one topic are alike by right, so only plain values must tell them apart.
  const bool is_plain = fidelity.kind == OutputKind::Values || fidelity.is_guess;
  return is_plain ? fidelity.spread->about_channels_db : fidelity.spread->about_mean_db;
}

void judge_spread(const Fidelity& fidelity, const Fitness& fitness, Failures& failures) {
  const std::optional<double> least = least_telling_sqnr(fidelity, fitness);
  if (!least) return;
  const bool is_scored = fidelity.kind == OutputKind::Classes && !fidelity.is_guess;
  const std::string_view against = is_scored ? "the scores' SQNR" : "SQNR against the spread";
  failures.add_if(pooled_sqnr(fidelity) < *least, "{} is {:.1f} dB, below {:g} dB",
                  fidelity.signal ? "the spectrum's SQNR" : against, pooled_sqnr(fidelity), *least);
  if (fidelity.signal) {
    failures.add_if(fidelity.signal->least_spectral_db < kLostSqnr,
                    "the worst signal's spectrum has an SQNR of only {:.1f} dB",
                    fidelity.signal->least_spectral_db);
    return;
  }
  const SpreadFigures& spread = *fidelity.spread;
  const auto judge_part = [&](const std::optional<GroupFidelity>& part, double bound) {
    if (!is_judged(part, fidelity)) return false;
    failures.add_if(part->sqnr_db < bound, "{} has an SQNR of only {:.1f} dB", name_of(*part),
                    part->sqnr_db);
    return part->sqnr_db < bound;
  };
  if (!judge_part(spread.worst_group, std::max(*least - kForPartsDb, kLostSqnr)))
    judge_part(spread.worst_channel, kLostSqnr);
  if (fidelity.kind != OutputKind::State && !fidelity.is_listed)
    judge_samples(fidelity, spread, failures);
}

void judge_classes(const ClassFigures& classes, const Fitness& fitness, Failures& failures) {
  constexpr double kIouBelowMatch = 0.1;
  constexpr double kLeastClassIou = 0.4;
  constexpr std::int64_t kTokensForPerplexity = 256;
  failures.add_share("agreement, near ties aside,",
                     share(classes.decisions - classes.clear_changes, classes.decisions),
                     fitness.min_agreement, classes.decisions);
  failures.add_if(classes.divergence > fitness.max_divergence,
                  "KL divergence is {:.3g}, above {:g}", classes.divergence,
                  fitness.max_divergence);
  if (classes.mean_iou && classes.clear_changes > 0) {
    failures.add_share("mean IoU", *classes.mean_iou, fitness.min_match - kIouBelowMatch,
                       classes.decisions);
    failures.add_share("one class's IoU", classes.least_iou, kLeastClassIou, classes.decisions);
  }
  if (const auto& it = classes.perplexities; it && it->tokens >= kTokensForPerplexity) {
    failures.add_if(it->candidate > it->reference * std::exp(fitness.max_divergence),
                    "perplexity rises from {:.4g} to {:.4g}", it->reference, it->candidate);
  }
}

}  // namespace

double eased_share(double bound, std::int64_t count) {
  constexpr double kStandardErrors = 2;
  return bound - (kStandardErrors * std::sqrt(bound * (1 - bound) / static_cast<double>(count)));
}

bool judges_each_sample(const Fidelity& fidelity) {
  return fidelity.kind != OutputKind::State && !fidelity.is_listed && !fidelity.signal &&
         !fidelity.are_probabilities;
}

double telling_sqnr(const Fidelity& fidelity) {
  const bool has_group =
      !fidelity.signal && fidelity.spread && is_judged(fidelity.spread->worst_group, fidelity);
  return std::min(pooled_sqnr(fidelity),
                  has_group ? fidelity.spread->worst_group->sqnr_db + kForPartsDb : kExactSqnr);
}

std::optional<double> least_telling_sqnr(const Fidelity& fidelity, const Fitness& fitness) {
  if (!fidelity.is_judged_by_sqnr || (!fidelity.spread && !fidelity.signal)) return std::nullopt;
  const bool has_boxes = fidelity.detections && fidelity.detections->boxes > 0;
  if (fidelity.kind == OutputKind::State || fidelity.is_listed || has_boxes)
    return std::max(fitness.min_spread_db - kForPartsDb, kLostSqnr);
  const bool is_plain = fidelity.kind == OutputKind::Values ||
                        fidelity.kind == OutputKind::Detections || fidelity.is_guess;
  return fitness.min_spread_db - (is_plain ? 0 : kWithOwnFiguresDb);
}

std::vector<std::string> failures_of(const DetectionFigures& figures, const Fitness& fitness) {
  constexpr double kSureScore = 0.75;
  constexpr double kPrecisionBelowMatch = 0.15;
  const std::int64_t changes = figures.boxes - figures.kept + figures.added;
  Failures failures;
  if (changes > 1 || figures.surest_change >= kSureScore) {
    const std::int64_t shown = figures.kept + figures.added;
    failures.add_share(
        formatted("the share of the original's {} boxes that are kept", figures.boxes),
        share(figures.kept, figures.boxes), fitness.min_match, figures.boxes);
    failures.add_share(formatted("the share of the model's {} boxes that the original has", shown),
                       share(figures.kept, shown), fitness.min_match, shown);
  }
  if (figures.kept > 0) {
    failures.add_share("mAP", figures.mean_precision, fitness.min_match - kPrecisionBelowMatch,
                       figures.boxes);
  }
  return failures.list;
}

std::vector<std::string> failures_of(const Fidelity& fidelity, const Fitness& fitness) {
  constexpr double kLeastListOverlap = 0.25;
  constexpr std::int64_t kLongList = 10;
  Failures failures;
  judge_spread(fidelity, fitness, failures);
  if (fidelity.kind == OutputKind::Classes && fidelity.classes) {
    judge_classes(*fidelity.classes, fitness, failures);
  } else if (fidelity.kind == OutputKind::Classes && fidelity.agreement()) {
    failures.add_share("agreement", *fidelity.agreement(), fitness.min_match, fidelity.decisions);
  }
  if (const auto& it = fidelity.embedding) {
    failures.add_share(formatted("the share of rows with a cosine of {:g}", kLeastRowCosine),
                       share(it->rows - it->stray_rows, it->rows), (1 + fitness.min_agreement) / 2,
                       it->rows);
    failures.add_share("the share of kept neighbours", it->kept_neighbours.value_or(1),
                       fitness.min_match, it->samples);
  }
  if (const auto& it = fidelity.ranking) {
    failures.add_share("the overlap", it->overlap, fitness.min_match, it->lists);
    failures.add_if(
        fidelity.elements >= kLongList * it->lists && it->least_overlap < kLeastListOverlap,
        "the worst list's overlap is only {}", percent(it->least_overlap));
  }
  return failures.list;
}

}  // namespace ingot
