#include "base/file_kind.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"

namespace ingot {
namespace {

struct Mark {
  std::size_t offset;
  std::string_view bytes;
  std::string_view description;
};

constexpr std::string_view kGitLfsMark = "version https://git-lfs";
constexpr std::string_view kZipMark = "PK\x03\x04";
constexpr std::string_view kCheckpoint = "a PyTorch checkpoint; export it with torch.onnx.export";
constexpr std::string_view kPickle = "a Python pickle, which only Python can read";
constexpr std::string_view kWebPage = "a web page; download the file that it shows";

constexpr std::array kMarks{
    Mark{0, kGitLfsMark, "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    Mark{0, kIngotMark, "an .ingot file; give the ONNX model that it was made from"},
    Mark{0, "\x80\x02\x8a\x0a", kCheckpoint},
    Mark{0, "\x80\x02", kPickle},
    Mark{0, "\x80\x03", kPickle},
    Mark{0, "\x80\x04", kPickle},
    Mark{0, "\x80\x05", kPickle},
    Mark{8, "WEBP", "a WebP picture"},
    Mark{0, "GIF8", "a GIF picture"},
    Mark{4, "ftyphei", "a HEIC picture"},
    Mark{4, "ftypavif", "an AVIF picture"},
    Mark{0, "\x93NUMPY", "a NumPy array"},
    Mark{0, kZipMark, "a zip archive"},
    Mark{0, "\x1f\x8b", "a gzip archive; unpack it"},
    Mark{0, "\x89HDF", "an HDF5 file; export the model to ONNX"},
    Mark{0, "GGUF", "a GGUF file"},
    Mark{4, "TFL3", "a TensorFlow Lite model; convert it to ONNX"},
    Mark{4, "ORTM", "in ONNX Runtime's own format; give the ONNX model that it was made from"},
    Mark{7, std::string_view("\0{\"", 3), "a safetensors file, which holds no graph"},
    Mark{0, "<!DOCTYPE", kWebPage},
    Mark{0, "<!doctype", kWebPage},
    Mark{0, "<html", kWebPage},
};

std::optional<std::string_view> recognize(const SharedBytes& file) {
  const std::string_view start = file.text().substr(0, kTellsTheKind);
  if (start.starts_with(kZipMark) && start.find("data.pkl") != std::string_view::npos) {
    return kCheckpoint;
  }
  if (start.starts_with(kZipMark) && start.find(".xml") != std::string_view::npos) {
    return "a spreadsheet or other office document; save it as CSV";
  }
  for (const Mark& mark : kMarks) {
    if (mark.offset < start.size() && start.substr(mark.offset).starts_with(mark.bytes)) {
      return mark.description;
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_ending(const std::filesystem::path& path, std::string_view ending) {
  return std::ranges::equal(
      path.extension().native(), ending,
      [](unsigned char found, char wanted) { return std::tolower(found) == wanted; });
}

bool has_ingot_mark(const SharedBytes& file) { return file.text().starts_with(kIngotMark); }

bool is_ingot_file(const std::filesystem::path& path) {
  return has_ending(path, ".ingot") || has_ingot_mark(read_file(path, 0, kIngotMark.size()));
}

void refuse_file(const SharedBytes& file, std::string_view expected, std::string_view otherwise) {
  require(!file.bytes.empty(), "the file is empty");
  const std::optional<std::string_view> kind = recognize(file);
  if (kind) invalid("it is not {}, but {}", expected, *kind);
  invalid("it is not {}{}", expected, otherwise);
}

bool is_git_lfs_pointer(const SharedBytes& file) { return file.text().starts_with(kGitLfsMark); }

}  // namespace ingot
