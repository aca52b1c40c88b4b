#include <utility>

#include "importer/samples/sample_reader.h"
#include "importer/samples/slicing.h"

namespace ingot {
namespace {

class ArrayReader final : public SampleReader {
 public:
  ArrayReader(std::vector<DataFile> files, std::vector<Port> inputs, const Graph& graph,
              SampleOptions options)
      : files_(std::move(files)), inputs_(std::move(inputs)), options_(std::move(options)) {
    RowJudge judge(graph, std::exchange(options_.other_graph, nullptr));
    for (std::size_t file = 0; file < files_.size(); ++file) {
      const PortData& data = load(file);
      SampleOptions own = options_;
      // A test data set is one run, to which its expected outputs belong.
      if (files_[file].kind == DataKind::TestDataSet && own.piece_bytes == 0) own.max_rows = 0;
      slicings_.push_back(with_context([&] { return printable(files_[file].path.string()); },
                                       [&] { return Slicing(inputs_, data, own, judge); }));
      starts_.push_back(checked_add(starts_.back(), slicings_.back().sample_count()));
      note_conversions(data);
    }
  }

  std::size_t size() const override { return starts_.back(); }

  std::size_t whole_count() const override {
    std::size_t count = 0;
    for (const Slicing& slicing : slicings_) count += slicing.whole_count();
    return count;
  }

  Sample read(std::size_t index) override {
    const std::size_t file = file_of(index);
    const PortData& data = load(file);
    return with_context([&] { return printable(files_[file].path.string()); },
                        [&] {
                          return slicings_[file].cut(inputs_, data, index - starts_[file],
                                                     files_[file].name);
                        });
  }

  std::vector<std::string> row_files() const override {
    std::vector<std::string> names;
    for (std::size_t file = 0; file < files_.size(); ++file) {
      // Batches in memory have one order, whatever their names.
      const bool is_file = files_[file].kind != DataKind::Memory;
      names.insert(names.end(), slicings_[file].row_count(), is_file ? files_[file].name : "data");
    }
    return names;
  }

  const DataFile* test_data_set(std::size_t index) const override {
    const std::size_t file = file_of(index);
    if (files_[file].kind != DataKind::TestDataSet) return nullptr;
    require(slicings_[file].sample_count() == 1,
            "{}: its expected outputs are those of one run, but its inputs fill {} of the model's "
            "batches",
            printable(files_[file].path.string()), slicings_[file].sample_count());
    return &files_[file];
  }

 private:
  std::size_t file_of(std::size_t index) const {
    return std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
  }

  const PortData& load(std::size_t file) {
    if (loaded_file_ != file) {
      loaded_file_.reset();
      loaded_.clear();
      loaded_ = read_inputs(files_[file], inputs_, options_);
      loaded_file_ = file;
    }
    return loaded_;
  }

  /// Raw pixels for a model that expects scaled ones would otherwise pass unnoticed.
  void note_conversions(const PortData& data) const {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!options_.notes || !data[i] || !data[i]->is_tensor()) continue;
      const ElementType found = data[i]->tensor().type();
      if (kFloats.contains(found) == kFloats.contains(inputs_[i].type.element)) continue;
      options_.notes(formatted("the {} data for the input {} is converted to {}, with no scaling",
                               found, quote(inputs_[i].name), inputs_[i].type.element));
    }
  }

  std::vector<DataFile> files_;
  std::vector<Port> inputs_;
  SampleOptions options_;
  std::vector<Slicing> slicings_;
  std::vector<std::size_t> starts_ = {0};  ///< Each file's first sample, and then their number.
  std::optional<std::size_t> loaded_file_;
  PortData loaded_;
};

}  // namespace

std::unique_ptr<SampleReader> make_array_reader(std::vector<DataFile> files,
                                                std::vector<Port> inputs, const Graph& graph,
                                                SampleOptions options) {
  return std::make_unique<ArrayReader>(std::move(files), std::move(inputs), graph,
                                       std::move(options));
}

}  // namespace ingot
