#include "pipeline/data/runner.h"

#include "runtime/frozen_inputs.h"

namespace ingot {
namespace {

template <class Port>
std::size_t index_of(const std::vector<Port>& ports, const std::string& name,
                     std::string_view kind) {
  std::vector<std::string> names;
  for (const Port& port : ports) {
    if (port.name == name) return names.size();
    names.push_back(quote(port.name));
  }
  invalid("--state takes OUTPUT=INPUT, but {} is no {}; the model has {}", quote(name), kind,
          join(names));
}

}  // namespace

Runner::Runner(Model model, SessionOptions options, const StateLinks& state, Constants constants)
    : session_(std::make_shared<const Program>(std::move(model), constants), options),
      decoder_(graph()) {
  for (const auto& [output, input] : state) {
    require_not_frozen(this->model(), input);
    const StateLink link{index_of(graph().outputs(), output, "output"),
                         &graph().inputs()[index_of(graph().inputs(), input, "input")]};
    const Type& given = graph().outputs()[link.output].value->type;
    const Type& taken = link.input->value->type;
    require(given.element == taken.element,
            "--state cannot feed {}, which is {}, to {}, which is {}", quote(output), given,
            quote(input), taken);
    require(std::ranges::count(links_, link.input, &StateLink::input) == 0,
            "--state feeds {} twice", quote(input));
    links_.push_back(link);
  }
}

Feed Runner::feed_for(const Sample& sample) const {
  Feed feed = state_;
  feed.insert(sample.feed.begin(), sample.feed.end());
  for (const auto& [output, input] : links_) {
    if (!feed.contains(input->name) && !input->default_value) {
      feed[input->name] = initial_state(graph(), {output, input}, sample.rows);
    }
  }
  decoder_.complete(feed);
  return feed;
}

std::vector<Datum> Runner::run(const Sample& sample, const RunObserver& observer) {
  std::vector<Datum> outputs =
      for_sample(sample, [&] { return session_.run(feed_for(sample), observer); });
  for (const auto& [output, input] : links_) state_[input->name] = outputs[output];
  return outputs;
}

}  // namespace ingot
