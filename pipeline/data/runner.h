// A session that runs samples in turn, and carries state from each to the next.
#pragma once

#include "pipeline/data/dataset.h"
#include "pipeline/data/decoder_inputs.h"

namespace ingot {

class Runner {
 public:
  /// Raises Invalid for a link that names no output or no input, or joins two types.
  Runner(Model model, SessionOptions options, const StateLinks& state = {},
         Constants constants = Constants::Shared);

  const Model& model() const { return session_.program().model(); }
  const Graph& graph() const { return model().graph; }
  Session& session() { return session_; }

  /// What the next run is fed. A state input starts as the sample has it, or else as its default
  /// or zeros. From then on it is the last run's output, whatever the sample holds. A decoder
  /// gets what follows from its tokens.
  Feed feed_for(const Sample& sample) const;

  /// The next run is the first of a stream again.
  void restart() { state_.clear(); }

  /// Errors name the sample.
  std::vector<Datum> run(const Sample& sample, const RunObserver& observer = {});

 private:
  Session session_;
  DecoderInputs decoder_;
  std::vector<StateLink> links_;
  Feed state_;
};

}  // namespace ingot
