#include "importer/samples/sample_source.h"

#include "importer/samples/sample_reader.h"

namespace ingot {
namespace {

/// A folder's files tend to earn the same notes.
Notes without_repeats(Notes notes) {
  if (!notes) return notes;
  return [notes = std::move(notes),
          given = std::make_shared<std::set<std::string>>()](const std::string& message) {
    if (given->insert(message).second) notes(message);
  };
}

}  // namespace

struct SampleSource::State {
  std::filesystem::path path;
  std::vector<Port> outputs;
  bool holds_images;
  std::unique_ptr<SampleReader> reader;

  void require_sample(std::size_t index) const {
    require(index < reader->size(), "{} has no sample {}", quote(path.string()), index);
  }
};

SampleSource::SampleSource(const DataSource& source, const Graph& graph, SampleOptions options) {
  const std::filesystem::path path = source.name();
  options.notes = without_repeats(std::move(options.notes));
  std::vector<Port> inputs = input_ports(graph, options);
  std::vector<DataFile> files = find_data_files(source, inputs.size(), options.notes);
  state_ = std::make_unique<State>(
      State{path, output_ports(graph), files.front().kind == DataKind::Picture});
  if (!state_->holds_images) {
    state_->reader =
        make_array_reader(std::move(files), std::move(inputs), graph, std::move(options));
    return;
  }
  state_->reader = with_context(
      [&] { return printable(path.string()); },
      [&] { return make_picture_reader(std::move(files), inputs[sole_input(inputs)], options); });
}

SampleSource::SampleSource(SampleSource&& other) noexcept = default;
SampleSource& SampleSource::operator=(SampleSource&& other) noexcept = default;
SampleSource::~SampleSource() = default;

std::size_t SampleSource::size() const { return state_->reader->size(); }

std::size_t SampleSource::whole_count() const { return state_->reader->whole_count(); }

Sample SampleSource::read(std::size_t index) const {
  state_->require_sample(index);
  return state_->reader->read(index);
}

bool SampleSource::holds_images() const { return state_->holds_images; }

std::vector<std::string> SampleSource::row_files() const { return state_->reader->row_files(); }

std::vector<std::optional<Datum>> SampleSource::expected_outputs(std::size_t index) const {
  state_->require_sample(index);
  const DataFile* set = state_->reader->test_data_set(index);
  require(set != nullptr, "{} holds no expected outputs: they need test_data_set_N folders",
          quote(state_->path.string()));
  return read_test_outputs(set->path, state_->outputs);
}

}  // namespace ingot
