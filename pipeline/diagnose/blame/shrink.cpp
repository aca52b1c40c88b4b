#include "pipeline/diagnose/blame/shrink.h"

#include <bit>

namespace ingot {
namespace {

using Nodes = std::vector<const Node*>;

/// A fault in a few nodes takes some dozens. One that needs the whole model would take thousands.
constexpr std::size_t kMaxTrials = 400;

/// The first shrinks furthest, and the last is the model as it is.
constexpr auto kForms = std::to_array<ExcerptForm>({{false, false}, {true, false}, {true, true}});

class Shrinker {
 public:
  Shrinker(const ExcerptCutter& cutter, const std::vector<std::string>& pinned,
           const ShowsFault& shows_fault)
      : cutter_(cutter), shows_fault_(shows_fault) {
    for (const Node* node : cutter.nodes()) {
      (std::ranges::count(pinned, node->name()) > 0 ? pinned_ : spare_).push_back(node);
    }
  }

  /// Drops ever shorter runs of nodes, from the back.
  std::optional<Excerpt> shrink(const Progress& progress) {
    if (try_with({})) return std::move(best_);
    if (spare_.empty() || !try_with(spare_)) return std::nullopt;
    const std::size_t rounds = std::bit_width(spare_.size());
    for (std::size_t round = 1; round <= rounds; ++round) {
      const std::size_t run = std::size_t{1} << (rounds - round);
      for (std::size_t end = spare_.size(); end > 0 && trials_ < kMaxTrials;) {
        const std::size_t start = (end - 1) / run * run;
        Nodes fewer = spare_;
        fewer.erase(fewer.begin() + start, fewer.begin() + end);
        if (!fewer.empty() && try_with(fewer)) spare_ = std::move(fewer);
        end = start;
      }
      progress("shrinking the model", round, rounds);
    }
    return std::move(best_);
  }

 private:
  bool try_with(const Nodes& others) {
    ++trials_;
    std::unordered_set<const Node*> kept(others.begin(), others.end());
    kept.insert(pinned_.begin(), pinned_.end());
    Nodes nodes = cutter_.nodes();
    std::erase_if(nodes, [&](const Node* node) { return !kept.contains(node); });
    try {
      Excerpt excerpt = cutter_.cut(nodes);
      if (excerpt.inputs.empty() || excerpt.outputs.empty() || !shows_fault_(excerpt)) return false;
      best_ = std::move(excerpt);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const ExcerptCutter& cutter_;
  const ShowsFault& shows_fault_;
  Nodes pinned_;
  Nodes spare_;
  std::size_t trials_ = 0;
  std::optional<Excerpt> best_;
};

}  // namespace

std::optional<Excerpt> shrink_to_fault(const Model& model, const Trace& trace,
                                       const std::vector<std::string>& pinned,
                                       const ShowsFault& shows_fault, const Progress& progress) {
  for (const ExcerptForm form : kForms) {
    const ExcerptCutter cutter(model, trace, form);
    if (auto excerpt = Shrinker(cutter, pinned, shows_fault).shrink(progress)) return excerpt;
  }
  return std::nullopt;
}

}  // namespace ingot
