// A model that any number of Python threads run at once.
#pragma once

#include "python/native/calls.h"
#include "runtime/stream.h"

namespace ingot::python {

/// Its methods need the GIL.
struct SharedStream {
  /// Raises Invalid while another thread runs it.
  Stream& idle();

  Stream state;
  bool is_running = false;
};

/// Its methods need the GIL.
class SharedModel {
 public:
  /// The time limit is that of each run.
  SharedModel(Model model, int threads, TimeLimit time_limit = {},
              Constants constants = Constants::Shared);
  SharedModel(SharedModel&&) = default;

  /// Tuples of the name, ONNX's number for the element type, whether it is a sequence, whether it
  /// is optional, and the shape. Inputs are those with a default, or else the others.
  nb::list inputs(bool with_default) const;
  nb::list outputs() const;

  nb::dict metadata() const;

  /// `feed` maps names to arrays, lists of arrays or None. Returns the outputs with these indices.
  /// The stream may be null.
  nb::list run(const nb::dict& feed, const nb::list& wanted, SharedStream* stream);

  SharedStream stream() const { return {Stream(program_)}; }

 private:
  /// What one thread needs for a run.
  struct Worker {
    Session session;
    /// Of each output in the last run.
    std::vector<std::size_t> output_bytes;
    /// By output: no one else holds the elements that a run gives.
    std::vector<bool> is_exclusive;

    bool can_hand_over(std::size_t index, const std::vector<std::size_t>& wanted) const {
      return is_exclusive[index] && std::ranges::count(wanted, index) == 1;
    }

    /// The outputs share their elements with nothing, not even with the model's constants.
    std::vector<Datum> run(const Feed& feed, const std::vector<std::size_t>& wanted);
    std::vector<Datum> run(const Feed& feed, const std::vector<std::size_t>& wanted,
                           Stream& stream);
  };

  Feed borrow_feed(const nb::dict& feed) const;
  Worker take_worker();

  std::shared_ptr<const Program> program_;
  int threads_;
  TimeLimit time_limit_;
  /// Guarded by the GIL.
  std::vector<Worker> idle_;
};

}  // namespace ingot::python
