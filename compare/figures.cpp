#include "compare/figures.h"

#include "base/figures.h"

namespace ingot {

std::vector<Figure> kind_figures(const Fidelity& fidelity) {
  std::vector<Figure> figures;
  const auto add = [&](std::string_view key, double value, FormatString<double> pattern) {
    figures.push_back({key, value, formatted(pattern, value)});
  };
  const auto add_share = [&](std::string_view key, std::string_view name, double value) {
    figures.push_back({key, value, formatted("{} {}", name, percent(value))});
  };
  const auto add_sqnr = [&](std::string_view key, std::string_view name, double value) {
    figures.push_back({key, value, formatted("{} {}", name, sqnr_text(value))});
  };
  if (fidelity.kind == OutputKind::Values && fidelity.spread && fidelity.finite > 0)
    add_sqnr("spread_sqnr_db", "against the spread", fidelity.spread->about_channels_db);
  if (const auto& it = fidelity.classes; it && fidelity.kind == OutputKind::Classes) {
    add("kl_divergence", it->divergence, "KL divergence {:.2g}");
    if (it->mean_iou) add_share("mean_iou", "mean IoU", *it->mean_iou);
    if (it->perplexities) {
      add("perplexity", it->perplexities->candidate, "perplexity {:.4g}");
      add("original_perplexity", it->perplexities->reference, "originally {:.4g}");
    }
  }
  if (const auto& it = fidelity.detections; it && fidelity.holds_boxes) {
    add("boxes", static_cast<double>(it->boxes), "{:.0f} boxes");
    add("added_boxes", static_cast<double>(it->added), "{:.0f} added");
    if (const auto boxes = static_cast<double>(it->boxes); boxes > 0) {
      add_share("kept_boxes", "kept", static_cast<double>(it->kept) / boxes);
      add_share("closely_kept_boxes", "at an overlap of 0.9",
                static_cast<double>(it->kept_closely) / boxes);
      add_share("map", "mAP", it->mean_precision);
    }
  }
  if (const auto& it = fidelity.embedding) {
    add("mean_cosine", it->mean_cosine, "mean cosine {:.4f}");
    add("least_cosine", it->least_cosine, "least {:.4f}");
    if (it->kept_neighbours) add_share("kept_neighbours", "kept neighbours", *it->kept_neighbours);
  }
  if (fidelity.ranking) add_share("rank_overlap", "overlap", fidelity.ranking->overlap);
  if (fidelity.signal) add_sqnr("spectral_sqnr_db", "spectrum", fidelity.signal->spectral_db);
  return figures;
}

std::string kind_text(const Fidelity& fidelity) {
  std::vector<std::string> texts;
  for (const Figure& figure : kind_figures(fidelity)) texts.push_back(figure.text);
  return join(texts);
}

std::vector<OutputVerdict> with_one_state(std::vector<OutputVerdict> outputs) {
  const auto states = std::ranges::stable_partition(outputs, [](const OutputVerdict& it) {
    return it.fidelity.kind != OutputKind::State || !it.failures.empty();
  });
  if (states.size() < 2) return outputs;
  OutputVerdict worst =
      std::ranges::min(states, {}, [](const OutputVerdict& it) { return it.fidelity.sqnr_db; });
  worst.name = formatted("{} and {} more", worst.name, states.size() - 1);
  outputs.erase(states.begin(), states.end());
  outputs.push_back(std::move(worst));
  return outputs;
}

}  // namespace ingot
