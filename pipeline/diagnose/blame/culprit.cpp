#include "pipeline/diagnose/blame/culprit.h"

#include <bit>

#include "pipeline/check/noise.h"
#include "pipeline/diagnose/blame/bisection.h"
#include "pipeline/diagnose/blame/kernel_search.h"
#include "pipeline/diagnose/blame/shrink.h"
#include "pipeline/diagnose/layers/error_power.h"
#include "pipeline/diagnose/layers/layer_errors.h"

namespace ingot {
namespace {

constexpr unsigned kRoundingTrials = 4;

/// In the graph's order, each once. A name that it lacks is left out.
std::vector<BlamedNode> nodes_named(const Graph& graph, const std::vector<std::string>& names) {
  std::set<std::string> wanted(names.begin(), names.end());
  std::vector<BlamedNode> nodes;
  for_each_node(graph, [&](const Node& node) {
    if (wanted.erase(node.name()) > 0)
      nodes.push_back({node.name(), std::string(node.op().name())});
  });
  return nodes;
}

std::vector<BlamedNode> nodes_of(const Graph& graph) {
  std::vector<std::string> names;
  for_each_node(graph, [&](const Node& node) { names.push_back(node.name()); });
  return nodes_named(graph, names);
}

class Investigation {
 public:
  Investigation(const Mismatch& mismatch, const JobContext& context)
      : mismatch_(mismatch),
        context_(context),
        original_(mismatch.original),
        candidate_(mismatch.candidate),
        check_(mismatch.check),
        fast_{.threads = context.threads, .kernel_table = context.kernel_table},
        reference_{context.threads, KernelChoice::ReferenceOnly},
        trusted_{context.threads,
                 check_.strict ? KernelChoice::ReferenceOnly : KernelChoice::LibraryOnly},
        standard_(choose_standard(candidate_, &original_)),
        blame_{.sample = mismatch.sample.name} {}

  /// An error ends the search, but takes neither the verdict nor what was found so far with it.
  Blame run() {
    try {
      start();
    } catch (const Error& error) {
      if (blame_.cause == Cause::None) blame_.cause = Cause::Unknown;
      say(formatted("the search ended early: {}", error.what()));
    }
    return std::move(blame_);
  }

 private:
  void start() {
    const Observation expected = observe(original_, trusted_);
    require(expected.error.empty(), "the original: {}", expected.error);
    const Observation found = observe(candidate_, fast_);
    symptom_ = oracle_for(expected).judge(found);
    if (!symptom_.failed) {
      check_.thresholds = {.min_sqnr = std::ceil(symptom_.sqnr_db + kClearDecibels)};
    }
    oracle_ = oracle_for(expected);

    if (symptom_.sqnr_db >= kExactSqnr && !symptom_.failed) {
      give_up("no sample differs when it runs alone");
    } else if (oracle_->rejects(original_.graph, trusted_)) {
      give_up("the original fails against itself: it is random, or no model can meet the bounds");
    } else {
      investigate(found);
    }
  }

  Observation observe(const Model& model, const SessionOptions& options) const {
    return observe_run(model.graph, mismatch_.sample.feed, options);
  }

  Oracle oracle_for(const Observation& expected) const {
    return {original_.graph, mismatch_.sample.feed, expected.outputs, standard_, check_.thresholds};
  }

  bool agree(const Observation& a, const Observation& b) const {
    return a.error.empty() ? !oracle_for(a).judge(b).failed : !b.error.empty();
  }

  void say(std::string finding) { blame_.findings.push_back(std::move(finding)); }

  void give_up(const std::string& reason) {
    blame_.cause = Cause::Unknown;
    say("no culprit was found: " + reason);
  }

  /// Runs on reference kernels alone are slow, so they come last.
  void investigate(const Observation& found) {
    const Observation plain = observe(candidate_, trusted_);
    const bool passes_plainly = !oracle_->judge(plain).failed;
    if (!passes_plainly && !is_made_by_route(plain)) {
      blame_other_model();
    } else if (passes_plainly ||
               (!check_.strict && !oracle_->rejects(candidate_.graph, reference_))) {
      blame_kernel(found);
    } else if (!check_.strict && agree(observe(original_, reference_), found)) {
      give_up(
          "the original itself computes other outputs on reference kernels, and the model matches "
          "those; verify with --strict");
    } else {
      blame_route();
    }
  }

  /// Whether the route leads to a model that is wrong in the same way.
  bool is_made_by_route(const Observation& plain) const {
    const Route& route = mismatch_.route;
    try {
      const Observation remade = observe(route.stored(route.follow(original_), context_), trusted_);
      return oracle_->judge(remade).failed && agree(plain, remade);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::File) throw;
      return false;
    }
  }

  void blame_other_model() {
    blame_.cause = Cause::OtherModel;
    say("the model is not what this Ingot makes of the original: its weights were changed, or it "
        "comes from another model, tool or version");
    std::vector<LayerError> layers;
    try {
      layers = measure_layers(original_, candidate_, list_of({&mismatch_.sample, 1}),
                              {.original_kernels = trusted_.kernels}, context_)
                   .layers;
    } catch (const Error& error) {
      say(formatted("its layers cannot be compared: {}", error.what()));
    }
    if (layers.empty() || layers.front().own_sqnr_db >= kExactSqnr) return;
    // The layers of other models are rounded too coarsely for a fixed bound.
    const double worst = layers.front().own_sqnr_db;
    const double bound = standard_ == Standard::Fp32
                             ? std::max(worst, kRoundingDecibels - kClearDecibels)
                             : worst + kClearDecibels;
    std::erase_if(layers, [&](const LayerError& layer) { return layer.own_sqnr_db > bound; });
    const LayerError& first = *std::ranges::min_element(layers, {}, &LayerError::position);
    blame_.name = first.name;
    blame_.nodes = nodes_named(original_.graph, first.nodes);
    blame_.sqnr_db = first.own_sqnr_db;
    say(formatted("it first differs in the layer {} ({})", quote(first.name), printable(first.op)));
    if (layers.size() > 1)
      say(formatted("{} layers differ; --per-layer ranks them", layers.size()));
    note_rounding();
  }

  void blame_kernel(const Observation& found) {
    if (!found.error.empty()) {
      give_up("the model runs on reference kernels, but not on the fast ones: " + found.error);
      return;
    }
    const auto fault = find_faulty_kernel(candidate_.graph, *oracle_, fast_, context_.progress);
    if (!fault) {
      give_up("the outputs lie so near the bounds that the order of rounding decides");
      note_rounding();
      return;
    }
    // An ONNX candidate has nodes of its own, and runs with no pass applied.
    const bool is_onnx = mismatch_.route.end != Route::End::Ingot;
    const Model& source = is_onnx ? candidate_ : original_;
    const Route route = is_onnx ? Route{Route::End::Original} : mismatch_.route;
    blame_.cause = Cause::Kernel;
    blame_.name = fault->kernel;
    blame_.nodes = nodes_named(source.graph, fault->node->origins);
    blame_.sqnr_db = fault->sqnr_db;
    say(formatted("the difference comes from the kernel {}, in {}", fault->kernel, *fault->node));
    note_rounding();
    if (!blame_.is_rounding && fault->sqnr_db >= kRoundingDecibels) {
      say("its error is small when it runs alone, so it grows later or needs its neighbours");
    }
    write(route, shrink(source, fault->node->origins, [&](const Excerpt& excerpt) {
            const Model model = route.follow(excerpt.model);
            const Observation run = observe_run(model.graph, excerpt.inputs, fast_);
            return run.kernels.contains(fault->kernel) &&
                   oracle_for(excerpt, model).judge(run).failed;
          }));
  }

  void blame_route() {
    const Route& route = mismatch_.route;
    std::vector<std::string> steps;
    if (oracle_->rejects(route.follow(original_, SIZE_MAX, &steps).graph, trusted_)) {
      blame_rewrite(first_failing_pass(steps));
      return;
    }
    blame_.cause = Cause::Writer;
    say("the optimized graph is right until it is written to a file and read back");
    note_rounding();
    locate([&](const Model& model) { return route.stored(route.follow(model), context_); }, {});
  }

  /// Compiles again for each trial, since a copy of each step would hold many copies of weights.
  std::string first_failing_pass(const std::vector<std::string>& steps) const {
    constexpr std::string_view kActivity = "bisecting the passes";
    const std::size_t total = std::bit_width(steps.size()) + 1;
    std::size_t trials = 0;
    const std::size_t step = bisect(0, steps.size(), [&](std::size_t count) {
      context_.progress(kActivity, ++trials, total);
      return oracle_->rejects(mismatch_.route.follow(original_, count).graph, trusted_);
    });
    context_.progress(kActivity, total, total);
    return steps.at(step - 1);
  }

  void blame_rewrite(const std::string& pass) {
    blame_.cause = Cause::Rewrite;
    blame_.name = pass;
    say(formatted("the difference comes from the pass {}", pass));
    note_rounding();
    Route without = mismatch_.route;
    without.passes.disabled.insert(pass);
    const bool is_cured = !oracle_->rejects(without.follow(original_).graph, fast_);
    say(is_cured ? formatted("optimized with --disable {}, the model passes on this sample", pass)
                 : formatted("--disable {} is not enough to make the model pass", pass));
    locate([&](const Model& model) { return mismatch_.route.follow(model); },
           [&](const Excerpt& excerpt) { return fails_in_pass(excerpt, pass); });
  }

  /// Keeps the search from straying to nodes that fail for another reason, such as rounding.
  bool fails_in_pass(const Excerpt& excerpt, const std::string& pass) const {
    std::vector<std::string> steps;
    const Oracle oracle =
        oracle_for(excerpt, mismatch_.route.follow(excerpt.model, SIZE_MAX, &steps));
    const auto fails_after = [&](std::size_t count) {
      return oracle.rejects(mismatch_.route.follow(excerpt.model, count).graph, trusted_);
    };
    for (std::size_t step = 0; step < steps.size(); ++step) {
      if (steps[step] == pass && fails_after(step + 1)) return !fails_after(step);
    }
    return false;
  }

  /// The nodes at fault are the fewest that `make` still gets wrong. `confirms` may be empty.
  void locate(const std::function<Model(const Model&)>& make, const ShowsFault& confirms) {
    const auto judge = [&](const Excerpt& excerpt) {
      const Model model = make(excerpt.model);
      return oracle_for(excerpt, model).judge(observe_run(model.graph, excerpt.inputs, trusted_));
    };
    const std::optional<Excerpt> excerpt = shrink(original_, {}, [&](const Excerpt& tried) {
      return judge(tried).failed && (!confirms || confirms(tried));
    });
    if (excerpt) {
      blame_.nodes = nodes_of(excerpt->model.graph);
      blame_.sqnr_db = judge(*excerpt).sqnr_db;
    }
    write(mismatch_.route, excerpt);
  }

  Oracle oracle_for(const Excerpt& excerpt, const Model& made) const {
    return {excerpt.model.graph, excerpt.inputs, excerpt.outputs,
            choose_standard(made, &excerpt.model), check_.thresholds};
  }

  std::optional<Excerpt> shrink(const Model& source, const std::vector<std::string>& pinned,
                                const ShowsFault& shows_fault) const {
    const Trace trace(source.graph, mismatch_.sample.feed, trusted_);
    return shrink_to_fault(source, trace, pinned, shows_fault, context_.progress);
  }

  /// The culprit is worth knowing even if this fails.
  void write(const Route& route, const std::optional<Excerpt>& excerpt) {
    if (mismatch_.folder.empty()) return;
    try {
      require(excerpt.has_value(), "no part of the original shows the difference");
      blame_.reproducer = write_reproducer(*excerpt, route, check_, mismatch_.folder, context_);
    } catch (const Error& error) {
      say(formatted("no reproducer was written: {}", error.what()));
    }
  }

  void note_rounding() {
    NoisyRunner runner(original_.graph.clone(), context_.threads);
    const Feed feed = feed_taken_by(original_.graph, mismatch_.sample.feed);
    for (unsigned trial = 0; trial < kRoundingTrials && !blame_.is_rounding; ++trial) {
      const std::optional<std::vector<Datum>> outputs = runner.run(feed, trial);
      if (!outputs) continue;
      const Judgement noise = oracle_->judge({named_outputs(original_.graph, *outputs)});
      blame_.is_rounding = noise.failed && noise.sqnr_db <= symptom_.sqnr_db + kClearDecibels;
    }
    if (blame_.is_rounding) {
      say("rounding alone can move the original's outputs as far, so this need not be a fault: the "
          "bounds may be too tight for the model");
    }
  }

  const Mismatch& mismatch_;
  const JobContext& context_;
  const Model& original_;
  const Model& candidate_;
  ReproducerCheck check_;
  SessionOptions fast_;
  SessionOptions reference_;
  /// What the original runs on.
  SessionOptions trusted_;
  Standard standard_;
  /// Of the candidate as it runs in use.
  Judgement symptom_;
  std::optional<Oracle> oracle_;
  Blame blame_;
};

}  // namespace

Blame find_culprit(const Mismatch& mismatch, const JobContext& context) {
  return Investigation(mismatch, context).run();
}

}  // namespace ingot
