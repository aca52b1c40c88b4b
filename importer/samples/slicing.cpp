#include "importer/samples/slicing.h"

#include "ir/input_conversion.h"

namespace ingot {
namespace {

bool fits(std::span<const Dim> dims, std::span<const std::int64_t> shape) {
  return std::ranges::equal(dims, shape,
                            [](const Dim& dim, std::int64_t size) { return !differ(dim, size); });
}

/// Whether the last axes would fit with the channels at their other end.
bool fits_transposed(std::span<const Dim> dims, std::span<const std::int64_t> shape) {
  if (dims.size() < 3 || shape.size() < 3) return false;
  const std::span<const std::int64_t> last = shape.last(3);
  return !fits(dims.last(3), last) && (fits(dims.last(3), Extents{last[2], last[0], last[1]}) ||
                                       fits(dims.last(3), Extents{last[1], last[2], last[0]}));
}

bool has_free_first_axis(const Type& type) {
  return !type.is_sequence && type.shape && !type.shape->empty() &&
         !type.shape->front().is_number();
}

[[noreturn]] void refuse_to_cut(const Port& input, const Tensor& array, std::int64_t step,
                                const RowAnswer& answer) {
  invalid(
      "the input {} is {}, but the data is {}, which cannot be taken {} at a time because {}; if "
      "those are separate samples, stack them along one more leading axis",
      quote(input.name), input.type, array, counted(step, "row"), answer.obstacle);
}

/// An array without elements takes no room in its file, however many samples it claims.
void require_plausible_rows(const Tensor& array) {
  constexpr std::int64_t kMaxEmptyRows = 1 << 20;
  if (array.size() > 0) return;
  std::int64_t rows = 1;
  for (std::int64_t axis = 0; axis < std::min<std::int64_t>(array.rank(), 2); ++axis) {
    rows *= std::max<std::int64_t>(array.shape()[axis], 1);
  }
  require(rows <= kMaxEmptyRows, "the data {} has {} rows, all of them empty", array, rows);
}

const Tensor* tensor_in(const std::optional<Datum>& datum) {
  return datum && datum->is_tensor() ? &datum->tensor() : nullptr;
}

}  // namespace

struct Slicing::Job {
  const std::vector<Port>& inputs;
  const PortData& data;
  const SampleOptions& options;
  RowJudge& judge;

  const Tensor& array(std::size_t input) const { return *tensor_in(data[input]); }
};

Extents Slicing::Cut::sample_shape(Extents array, std::int64_t count) const {
  if (step > 0) array.front() = count;
  if (drops_axis) array.erase(array.begin());
  if (adds_axis) array.insert(array.begin(), 1);
  return array;
}

Slicing::Cut Slicing::plan(const Port& input, const Tensor& array) {
  const Type& type = input.type;
  require(!type.is_sequence,
          "the input {} is {}, but the data is {}; sequences come from .pb files",
          quote(input.name), type, array);
  if (!type.shape || fits(*type.shape, array.shape())) return {};
  const std::span<const Dim> dims = *type.shape;
  const std::span<const std::int64_t> shape = array.shape();
  const std::int64_t rows = shape.empty() ? 0 : shape[0];
  if (rows > 0 && fits(dims, shape.subspan(1)))
    return {.step = 1, .rows = rows, .drops_axis = true};
  if (!dims.empty()) {
    const std::span<const Dim> row = dims.subspan(1);
    if (rows > 0 && dims[0].is_number() && dims[0].number() > 0 && fits(row, shape.subspan(1))) {
      require(rows % dims[0].number() == 0,
              "the input {} is {}, but the data is {}, whose rows do not fill batches of {}",
              quote(input.name), type, array, dims[0]);
      return {.step = dims[0].number(), .rows = rows};
    }
    // Without a fixed size to recognize it by, the missing axis could be any.
    const bool is_recognizable = row.empty() || std::ranges::any_of(row, &Dim::is_number);
    if (!differ(dims[0], 1) && is_recognizable && fits(row, shape)) return {.adds_axis = true};
  }
  invalid(
      "the input {} is {}, but the data is {}{}", quote(input.name), type, array,
      fits_transposed(dims, shape) ? "; its channels are at the other end, so transpose it" : "");
}

Slicing::Slicing(const std::vector<Port>& inputs, const PortData& data,
                 const SampleOptions& options, RowJudge& judge)
    : cuts_(inputs.size()) {
  const Port* counted_input = nullptr;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor* array = tensor_in(data[i]);
    if (array == nullptr) {
      require(!data[i] || inputs[i].type.admits(*data[i]), "the input {} is {}, but the data is {}",
              quote(inputs[i].name), inputs[i].type, data[i].value_or(Datum()));
      continue;
    }
    require_plausible_rows(*array);
    cuts_[i] = plan(inputs[i], *array);
    if (cuts_[i].rows == cuts_[i].step) continue;
    const std::int64_t count = cuts_[i].rows / cuts_[i].step;
    if (counted_input != nullptr && count != sample_count_) {
      invalid("it has {} samples for the input {}, but {} for {}", sample_count_,
              quote(counted_input->name), count, quote(inputs[i].name));
    }
    counted_input = &inputs[i];
    sample_count_ = count;
  }
  const Job job{inputs, data, options, judge};
  if (sample_count_ > 1) {
    keep_step(job);
    if (!options.is_stream) require_independent_batches(job);
  } else if (options.max_rows > 0) {
    cut_free_rows(job);
  }
  find_batch(inputs, data);
}

RowQuestion Slicing::question_about(const Job& job, const std::vector<std::size_t>& cut) const {
  RowQuestion question;
  for (std::size_t i = 0; i < cuts_.size(); ++i) {
    if (tensor_in(job.data[i]) == nullptr) continue;
    question.shapes[job.inputs[i].name] =
        cuts_[i].sample_shape(job.array(i).shape(), cuts_[i].step);
  }
  for (const std::size_t i : cut) question.cut.insert(job.inputs[i].name);
  return question;
}

/// Those that take their array as it is, and would take any number of its rows, which are several.
std::vector<std::size_t> Slicing::free_inputs(const Job& job) const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < cuts_.size(); ++i) {
    const Tensor* array = tensor_in(job.data[i]);
    const Type& type = job.inputs[i].type;
    if (array != nullptr && cuts_[i].step == 0 && !cuts_[i].adds_axis && array->rank() > 0 &&
        array->shape()[0] > 1 && (!type.shape || has_free_first_axis(type))) {
      found.push_back(i);
    }
  }
  return found;
}

/// An array with a free first axis keeps step with an equally long one whose first size is fixed.
void Slicing::keep_step(const Job& job) {
  const Cut leader = *std::ranges::find_if(cuts_, &Cut::varies);
  std::vector<std::size_t> followers = free_inputs(job);
  std::erase_if(followers, [&](std::size_t i) {
    return leader.drops_axis || !job.inputs[i].type.shape || job.array(i).shape()[0] != leader.rows;
  });
  if (followers.empty()) return;
  // Longer steps are checked together with the leader's.
  if (leader.step == 1 && !job.options.is_stream) {
    RowQuestion question = question_about(job, followers);
    const RowAnswer& answer = job.judge.ask(question);
    question.fixed_rows = leader.rows;
    // If the model also takes the whole array, that might be meant for every sample.
    if (!answer.is_shown() && !job.judge.ask(question).is_refused) {
      refuse_to_cut(job.inputs[followers[0]], job.array(followers[0]), 1, answer);
    }
  }
  for (const std::size_t i : followers) cuts_[i] = leader;
}

void Slicing::require_independent_batches(const Job& job) const {
  for (std::size_t i = 0; i < cuts_.size(); ++i) {
    const std::int64_t step = cuts_[i].step;
    if (!cuts_[i].varies() || step == 1) continue;
    std::vector<std::size_t> in_step;
    for (std::size_t other = 0; other < cuts_.size(); ++other) {
      const Cut& cut = cuts_[other];
      if (!cut.varies()) continue;
      const Extents shape = cut.sample_shape(job.array(other).shape(), cut.step);
      if (!shape.empty() && shape[0] == step) in_step.push_back(other);
    }
    RowQuestion question = question_about(job, in_step);
    question.fixed_rows = step;
    const RowAnswer& answer = job.judge.ask(question);
    if (!answer.is_shown()) refuse_to_cut(job.inputs[i], job.array(i), step, answer);
  }
}

void Slicing::cut_free_rows(const Job& job) {
  const SampleOptions& options = job.options;
  std::vector<std::size_t> cut = free_inputs(job);
  if (cut.empty()) return;
  const std::int64_t rows = job.array(cut[0]).shape()[0];
  std::erase_if(cut, [&](std::size_t i) { return job.array(i).shape()[0] != rows; });
  // A few elements of a vector are not worth a run.
  const auto is_vector = [&](std::size_t i) { return job.array(i).rank() == 1; };
  if (rows <= options.max_rows ||
      (options.piece_bytes == 0 && std::ranges::all_of(cut, is_vector))) {
    return;
  }
  const RowAnswer answer =
      options.has_separate_rows ? RowAnswer() : job.judge.ask(question_about(job, cut));
  const std::int64_t step = std::max(options.max_rows, options.piece_bytes / answer.row_bytes);
  if (rows <= step) return;
  if (answer.is_shown()) {
    for (const std::size_t i : cut) cuts_[i] = {.step = step, .rows = rows};
    sample_count_ = ceil_divide(rows, step);
    piece_ = {.rows = step, .all_rows = rows, .outputs = answer.outputs};
  } else if (options.notes && !answer.is_refused) {
    options.notes(formatted(
        "the data for the input {} stays whole, as one sample, because {}; if it holds separate "
        "samples, stack them along one more leading axis",
        quote(job.inputs[cut[0]].name), answer.obstacle));
  }
}

void Slicing::find_batch(const std::vector<Port>& inputs, const PortData& data) {
  std::optional<std::size_t> chosen;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor* array = tensor_in(data[i]);
    const Cut& cut = cuts_[i];
    if (array == nullptr || cut.adds_axis) continue;
    const bool has_rows =
        array->rank() - (cut.drops_axis ? 1 : 0) >= 2 || has_free_first_axis(inputs[i].type);
    if (has_rows && (!chosen || (cut.step > 0 && cuts_[*chosen].step == 0))) chosen = i;
  }
  if (!chosen) return;
  const Cut& cut = cuts_[*chosen];
  const Extents& shape = data[*chosen]->tensor().shape();
  if (cut.step == 0 || cut.drops_axis) {
    rows_per_sample_ = rows_of_last_ = shape[cut.drops_axis ? 1 : 0];
  } else {
    rows_per_sample_ = cut.step;
    rows_of_last_ = cut.rows - ((sample_count_ - 1) * cut.step);
  }
}

std::int64_t Slicing::row_count() const {
  return checked_add(checked_multiply(sample_count_ - 1, rows_per_sample_), rows_of_last_);
}

Sample Slicing::cut(const std::vector<Port>& inputs, const PortData& data, std::int64_t index,
                    const std::string& name) const {
  Sample sample{name, {}, index + 1 == sample_count_ ? rows_of_last_ : rows_per_sample_, piece_};
  if (std::optional<Piece>& piece = sample.piece) {
    piece->first_row = index * piece->rows;
    piece->rows = std::min(piece->rows, piece->all_rows - piece->first_row);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (tensor_in(data[i]) == nullptr) {
      if (data[i]) sample.feed[inputs[i].name] = *data[i];
      continue;
    }
    const Cut& cut = cuts_[i];
    Tensor part = data[i]->tensor();
    std::int64_t count = cut.step;
    if (cut.varies()) {
      const std::int64_t first = index * cut.step;
      count = std::min(cut.step, cut.rows - first);
      part = part.rows(first, count);
      sample.name = count == 1 ? formatted("{}[{}]", name, first)
                               : formatted("{}[{}:{}]", name, first, first + count);
    }
    const Extents shape = cut.sample_shape(part.shape(), count);
    sample.feed[inputs[i].name] = with_context(
        [&] { return "input " + quote(inputs[i].name); },
        [&] { return convert_faithfully(part.reshaped(shape), inputs[i].type.element); });
  }
  return sample;
}

}  // namespace ingot
