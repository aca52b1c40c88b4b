#include "pipeline/reports/html/exhibits.h"

#include "base/figures.h"
#include "pipeline/reports/html/sketches.h"

namespace ingot {
namespace {

constexpr std::size_t kExhibitsOfOutput = 3;
constexpr std::size_t kExhibitedOutputs = 4;

std::optional<Exhibit> box_exhibit(const Detector& detector, std::span<const Datum> reference,
                                   std::span<const Datum> outputs) {
  DetectionMeter meter(detector, std::nullopt);
  if (!meter.add(reference, outputs)) return std::nullopt;
  const DetectionFigures figures = meter.result();
  const std::array boxes{visible_boxes(detector, reference, reference),
                         visible_boxes(detector, outputs, reference)};
  if (boxes[0].empty() && boxes[1].empty()) return std::nullopt;
  const std::int64_t lost = figures.boxes - figures.kept;
  return Exhibit{.figure = formatted("{} lost, {} added, mean overlap {}", lost, figures.added,
                                     percent(figures.mean_overlap)),
                 .harm = static_cast<double>(lost + figures.added) + 1 - figures.mean_overlap,
                 .form = "boxes",
                 .sides = sketch_boxes(boxes)};
}

std::optional<Exhibit> tensor_exhibit(const OutputRole& role, const Datum& reference,
                                      const Datum& output) {
  if (role.kind == OutputKind::State || role.kind == OutputKind::Ignore || !reference.is_tensor() ||
      !output.is_tensor() || reference.tensor().shape() != output.tensor().shape() ||
      reference.tensor().size() == 0 || !(kNumbers | kBooleans).contains(output.tensor().type())) {
    return std::nullopt;
  }
  const std::array tensors{reference.tensor(), output.tensor()};
  if (const auto first = mask_of(tensors[0], role), second = mask_of(tensors[1], role);
      first && second) {
    const double changed = first->share_unlike(*second);
    return Exhibit{.figure = percent(changed) + " of the pixels differ",
                   .harm = changed,
                   .form = "mask",
                   .sides = sketch_masks({*first, *second})};
  }
  FidelityMeter meter;
  meter.add(reference, output);
  const Fidelity fidelity = meter.result();
  Exhibit exhibit{
      .figure = sqnr_text(fidelity.sqnr_db), .harm = -fidelity.sqnr_db, .form = "values"};
  if (role.kind != OutputKind::Classes || role.class_axis || !holds_scores(tensors[0])) {
    exhibit.sides = sketch_values(tensors);
    return exhibit;
  }
  exhibit.form = "classes";
  exhibit.sides = sketch_classes(tensors);
  if (fidelity.agreements < fidelity.decisions) {
    exhibit.figure += ", another top class";
    exhibit.harm += 2 * kExactSqnr;
  }
  return exhibit;
}

void keep_if_worse(Exhibit exhibit, std::vector<Exhibit>& worst) {
  const auto place = std::ranges::upper_bound(worst, exhibit.harm, std::greater(), &Exhibit::harm);
  worst.insert(place, std::move(exhibit));
  worst.resize(std::min(worst.size(), kExhibitsOfOutput));
}

}  // namespace

std::vector<Exhibition> exhibit_outputs(Runner& original, const std::vector<Sample>& for_original,
                                        Runner& model, const std::vector<Sample>& samples,
                                        const std::map<std::string, OutputKind>& kinds,
                                        const StateLinks& state) {
  std::vector<Exhibition> all;
  for (const GraphOutput& output : original.graph().outputs()) all.push_back({output.name});
  original.restart();
  model.restart();
  Roles roles;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const std::vector<Datum> reference = original.run(for_original[index]);
    const std::vector<Datum> found = model.run(samples[index]);
    const std::vector<GraphOutput>& ports = model.graph().outputs();
    std::vector<Datum> outputs;
    for (const Exhibition& it : all)
      outputs.push_back(
          found[std::ranges::find(ports, it.output, &GraphOutput::name) - ports.begin()]);
    if (index == 0) roles = RoleFinder(original.graph(), kinds, fed_back(state)).find(reference);
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::optional<Exhibit> exhibit;
      if (!roles.detector || !roles.detector->has(i)) {
        exhibit = tensor_exhibit(roles.outputs[i], reference[i], outputs[i]);
      } else if (i == roles.detector->boxes) {
        exhibit = box_exhibit(*roles.detector, reference, outputs);
      }
      if (!exhibit) continue;
      exhibit->sample = samples[index].name;
      keep_if_worse(std::move(*exhibit), all[i].exhibits);
    }
  }
  std::erase_if(all, [](const Exhibition& it) { return it.exhibits.empty(); });
  std::ranges::stable_partition(
      all, [](const Exhibition& it) { return it.exhibits[0].form != "values"; });
  all.resize(std::min(all.size(), kExhibitedOutputs));
  return all;
}

}  // namespace ingot
