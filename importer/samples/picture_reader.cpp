#include "importer/samples/image_tensor.h"
#include "importer/samples/picture.h"
#include "importer/samples/sample_reader.h"
#include "ir/input_conversion.h"

namespace ingot {
namespace {

class PictureReader final : public SampleReader {
 public:
  PictureReader(std::vector<DataFile> files, Port input, const SampleOptions& options)
      : files_(std::move(files)),
        input_(std::move(input)),
        recipe_(options.images),
        layout_(with_context([&] { return "input " + quote(input_.name); },
                             [&] { return ImageLayout(input_.type); })) {
    require(std::ssize(files_) >= layout_.batch, "the input {} takes {} pictures a run, but has {}",
            quote(input_.name), layout_.batch, files_.size());
    const std::size_t left_over = files_.size() % layout_.batch;
    if (left_over > 0 && options.notes) {
      options.notes(formatted("leaving out the last {}, short of a batch of {}",
                              counted(left_over, "picture"), layout_.batch));
    }
    files_.resize(files_.size() - left_over);
  }

  std::size_t size() const override { return files_.size() / layout_.batch; }

  Sample read(std::size_t index) override {
    const std::span<const DataFile> files =
        std::span(files_).subspan(index * layout_.batch, layout_.batch);
    Tensor batch = read_one(files.front());
    if (files.size() > 1) batch = batch_of(batch, files);
    return {files.front().name, {{input_.name, batch}}, layout_.batch};
  }

  std::vector<std::string> row_files() const override {
    std::vector<std::string> names;
    for (const DataFile& file : files_) names.push_back(file.name);
    return names;
  }

  const DataFile* test_data_set(std::size_t /*index*/) const override { return nullptr; }

 private:
  Tensor read_one(const DataFile& file) const {
    const SharedBytes bytes = map_file(file.path);
    return with_context([&] { return printable(file.path.string()); },
                        [&] {
                          const Tensor rgb = decode_picture(bytes);
                          if (recipe_ == ImageRecipe() && layout_.is_channels_last &&
                              input_.type.admits(as_frame(rgb)))
                            return as_frame(rgb);
                          return fit(image_tensor(rgb, recipe_, layout_));
                        });
  }

  Tensor fit(const Tensor& floats) const {
    Type row = input_.type;
    row.element = floats.type();
    if (row.shape && layout_.has_batch_axis) row.shape->front() = 1;
    require(row.admits(floats),
            "the input {} is {}, but the picture becomes {}; change --resize or --crop",
            quote(input_.name), input_.type, floats);
    return with_context([&] { return "input " + quote(input_.name); },
                        [&] { return convert_faithfully(floats, input_.type.element); });
  }

  Tensor batch_of(const Tensor& first, std::span<const DataFile> files) const {
    Extents shape = first.shape();
    shape[0] = std::ssize(files);
    Tensor batch = Tensor::uninitialized(first.type(), shape);
    for (std::int64_t row = 0; row < std::ssize(files); ++row) {
      const Tensor picture = row == 0 ? first : read_one(files[row]);
      require(picture.shape() == first.shape(), "{} becomes {}, but {} in its batch becomes {}; {}",
              quote(files[row].name), picture, quote(files[0].name), first,
              input_.type.element == ElementType::U8 ? "give pictures of one size"
                                                     : "use --resize HxW or --crop");
      batch.rows(row, 1).copy_from(picture);
    }
    return batch;
  }

  std::vector<DataFile> files_;
  Port input_;
  ImageRecipe recipe_;
  ImageLayout layout_;
};

}  // namespace

std::unique_ptr<SampleReader> make_picture_reader(std::vector<DataFile> files, Port input,
                                                  const SampleOptions& options) {
  return std::make_unique<PictureReader>(std::move(files), std::move(input), options);
}

}  // namespace ingot
