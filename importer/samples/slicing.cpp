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

bool has_free_batch(const Port& input) {
  const Type& type = input.type;
  return !input.has_later_batch && !type.is_sequence && type.shape && !type.shape->empty() &&
         !type.shape->front().is_number();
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

Slicing::Slicing(const std::vector<Port>& inputs, const PortData& data, std::int64_t max_rows)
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
  cut_free_batch(inputs, data, max_rows);
  find_batch(inputs, data);
}

void Slicing::cut_free_batch(const std::vector<Port>& inputs, const PortData& data,
                             std::int64_t max_rows) {
  std::vector<std::size_t> batched;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor* array = tensor_in(data[i]);
    if (array != nullptr && has_free_batch(inputs[i]) && cuts_[i].step == 0 &&
        !cuts_[i].adds_axis) {
      cuts_[i].rows = array->shape()[0];
      batched.push_back(i);
    } else if (data[i] && sample_count_ == 1 && !inputs[i].type.extents()) {
      // Its free sizes may include the batch, as in a state [layers, batch, features].
      return;
    }
  }
  if (sample_count_ > 1) {
    // An array with a free batch keeps step with one whose batch is fixed.
    const auto leader = std::ranges::find_if(
        cuts_, [](const Cut& cut) { return cut.step > 0 && cut.rows > cut.step; });
    for (const std::size_t i : batched) {
      if (cuts_[i].rows == leader->rows && !leader->drops_axis) cuts_[i].step = leader->step;
    }
    return;
  }
  // The axis of a lone vector is as likely a signal's length, and a vector is small enough whole.
  const auto is_vector = [&](std::size_t i) { return data[i]->tensor().rank() == 1; };
  if (std::ranges::all_of(batched, is_vector) || max_rows <= 0) return;
  const std::int64_t rows = cuts_[batched.front()].rows;
  const auto has_as_many = [&](std::size_t i) { return cuts_[i].rows == rows; };
  if (rows <= max_rows || !std::ranges::all_of(batched, has_as_many)) return;
  for (const std::size_t i : batched) cuts_[i].step = max_rows;
  sample_count_ = ceil_divide(rows, max_rows);
}

void Slicing::find_batch(const std::vector<Port>& inputs, const PortData& data) {
  std::optional<std::size_t> chosen;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor* array = tensor_in(data[i]);
    const Cut& cut = cuts_[i];
    if (array == nullptr || cut.adds_axis) continue;
    const bool has_rows =
        array->rank() - (cut.drops_axis ? 1 : 0) >= 2 || has_free_batch(inputs[i]);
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
  Sample sample{name, {}, index + 1 == sample_count_ ? rows_of_last_ : rows_per_sample_};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (tensor_in(data[i]) == nullptr) {
      if (data[i]) sample.feed[inputs[i].name] = *data[i];
      continue;
    }
    const Cut& cut = cuts_[i];
    Tensor part = data[i]->tensor();
    if (cut.step > 0 && cut.rows > cut.step) {
      const std::int64_t first = index * cut.step;
      const std::int64_t count = std::min(cut.step, cut.rows - first);
      part = part.rows(first, count);
      sample.name = count == 1 ? formatted("{}[{}]", name, first)
                               : formatted("{}[{}:{}]", name, first, first + count);
    }
    Extents shape = part.shape();
    if (cut.drops_axis) shape.erase(shape.begin());
    if (cut.adds_axis) shape.insert(shape.begin(), 1);
    sample.feed[inputs[i].name] = with_context(
        [&] { return "input " + quote(inputs[i].name); },
        [&] { return convert_faithfully(part.reshaped(shape), inputs[i].type.element); });
  }
  return sample;
}

}  // namespace ingot
