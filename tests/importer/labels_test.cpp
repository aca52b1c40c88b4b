#include "importer/samples/labels.h"

#include "exporter/data_writer.h"
#include "ir/npy.h"
#include "tests/support/paths.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

using Names = std::vector<std::string>;

const Names kFiles{"cats/a b.jpg", "dogs/é,1.PNG"};

Extents labels_in(std::string_view text, const Names& files = kFiles) {
  const ScratchFolder folder;
  write_file(folder / "labels.txt", text);
  return read_labels(folder / "labels.txt", files);
}

TEST(Labels, EveryUsualFormGivesTheSameClasses) {
  for (const char* text : {
           "cats/a b.jpg\t3\ndogs/é,1.PNG\t7\n",
           "dogs/é,1.PNG;7\nother.jpg;1\ncats/a b.jpg;3",
           "a b.jpg,3\n\"é,1.PNG\",7\n",
           "a b.jpg 3\né,1.PNG   7\n",
           "3 a b.jpg\n7 é,1.PNG\n",
           "\ufeffa b\t3\r\n\r\né,1\t7\r\n\t\r\n",
           "My labels\n\nfile;label\n.\\cats\\a b.jpg;3\r/data/dogs/é,1.PNG;7\r",
           ";file;class;width\n0;a b.jpg;3;640\n1;é,1.PNG;7;480\n",
           "3\n7\n",
           "Labels 2024\nlabel\n3\n7\n",
           "# saved by NumPy\n3.000e+00\n7.000e+00\n",
           "id,label\n0,3\n1,7\n",
           ",0\n0,3\n1,7\n",
           "0.0e+00 3.0e+00\n1.0e+00 7.0e+00\n",
           "Labels,,\nid,file,class\n0,a b.jpg,3\n1,\"é,1.PNG\",7\n",
           "Run 5\nfile label\na b.jpg\t3\né,1.PNG 7\n",
           "Run;5\nid;label\n1;3\n2;7\n",
           "a b.jpg;3\nunknown.jpg;-1\n5\" disk.jpg;\né,1.PNG;7\nTotal: 4 files\n",
           "class_name;file;class_id\ncat;a b.jpg;3\nSt. Bernard;é,1.PNG;7\n",
           "file;label_source;label\na b.jpg;1;3\né,1.PNG;2;7\n",
       }) {
    EXPECT_EQ(labels_in(text), (Extents{3, 7})) << text;
  }
}

TEST(Labels, ASpreadsheetsFormsAreRead) {
  for (const char* text : {"file;label\na b.jpg;3,0\ne\u0301,1.PNG;7,0\n",
                           "file,fold,label\na b.jpg,1,3\n\"\u00e9,1.PNG\",2,7\n"}) {
    EXPECT_EQ(labels_in(text), (Extents{3, 7})) << text;
  }
  EXPECT_EQ(labels_in("\u00e9.jpg,3\n", {"e\u0301.jpg"}), (Extents{3}));
}

TEST(Labels, IdsMeanTheFilesWithTheirNumbers) {
  const Names files{"0001.png", "0002.png", "0007.png"};
  EXPECT_EQ(labels_in("id,label\n7,4\n1,5\n2,6\n", files), (Extents{5, 6, 4}));
  EXPECT_EQ(labels_in("id,label\n0,4\n1,5\n2,6\n", {"1.png", "2.png"}), (Extents{5, 6}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "no label for '0007.png'",
                     [&] { labels_in("id,label\n0,4\n1,5\n2,6\n", files); }));
}

TEST(Labels, GoByOrderOnlyIfEveryWayToSortAgrees) {
  EXPECT_EQ(labels_in("3\n7\n", {"02.png", "10.png"}), (Extents{3, 7}));
  for (const Names& files :
       {Names{"2.png", "10.png"}, Names{"B.png", "a.png"}, Names{"cat-2/x.png", "cat/x.png"}}) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, "comes first", [&] { labels_in("3\n7\n", files); }));
  }
}

TEST(Labels, IndicesMayShareALine) {
  for (const char* text : {"3,7,1", "3 7 1\n", "[3, 7, 1]\r\n"}) {
    EXPECT_EQ(labels_in(text, Names(3, "x.npy")), (Extents{3, 7, 1})) << text;
  }
}

TEST(Labels, Utf16IsReadInEitherByteOrder) {
  const std::u16string_view text = u"\ufeffa b.jpg\t3\r\né,1.PNG\t7\r\n";
  std::string bytes(reinterpret_cast<const char*>(text.data()), 2 * text.size());
  EXPECT_EQ(labels_in(bytes), (Extents{3, 7}));
  for (std::size_t i = 0; i < bytes.size(); i += 2) std::swap(bytes[i], bytes[i + 1]);
  EXPECT_EQ(labels_in(bytes), (Extents{3, 7}));
}

TEST(Labels, AnArchiveGivesTheArrayThatIsNamedSo) {
  const ScratchFolder folder;
  const auto read = [&](const std::string& key) {
    write_npz(folder / "x.npz", {{"x", integers({1, 1})}, {key, integers({3, 7})}});
    return read_labels(folder / "x.npz", {"x.npz", "x.npz"});
  };
  EXPECT_EQ(read("labels"), (Extents{3, 7}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "its arrays ('x', 'z')", [&] { read("z"); }));
}

TEST(Labels, NumbersThatNameFilesAreNoRowNumbers) {
  EXPECT_EQ(labels_in("0,5\n1,6\n2,7\n", {"1.png", "2.png"}), (Extents{6, 7}));
}

TEST(Labels, AnArrayIsMatchedByOrder) {
  const ScratchFolder folder;
  const auto read = [&](const Tensor& array) {
    write_npy(folder / "labels.npy", array);
    return read_labels(folder / "labels.npy", {"x.npy", "x.npy"});
  };
  EXPECT_EQ(read(Tensor::of<std::uint8_t>({2, 1}, {3, 7})), (Extents{3, 7}));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "0.5", [&] { read(floats({2}, {0.5F, 1})); }));
  EXPECT_TRUE(raises(ErrorKind::Invalid, "f32[2, 2]", [&] { read(floats({2, 2}, {0, 1, 1, 0})); }));
}

TEST(Labels, WhatIsAmbiguousOrIncompleteIsRefused) {
  const std::vector<std::tuple<std::string, Names, std::string>> cases{
      {"3\n", kFiles, "labels.txt: it has 1 label, but the data has 2 samples"},
      {"a b.jpg\t3\n", kFiles, "no label for 'dogs/é,1.PNG'"},
      {"dogs/1.jpg\t3\n", {"cats/1.jpg"}, "no label for 'cats/1.jpg'"},
      {"1.jpg\t3\n", {"cats/1.jpg", "dogs/1.jpg"}, "could mean"},
      {"1.jpg\t3\n1.jpg\t4\n", {"1.jpg"}, "lines 1 and 2"},
      {"x.npy\t3\n", {"x.npy", "x.npy"}, "several samples"},
      {"3\ncat\n7\n", kFiles, "line 2 has 'cat'"},
      {"a.jpg,n/a\nb.jpg,7\n", {"a.jpg", "b.jpg"}, "line 1 has 'n/a'"},
      {"3\n-1\n", kFiles, "line 2 has '-1'"},
      {"a.jpg,cat\n", kFiles, "a class goes by its index"},
      {"a.jpg,3,4\n", kFiles, "which of its 3 columns holds the class"},
      {"id,file,label\n5,a.jpg,cat\n", {"a.jpg"}, "the column 'label' holds no class indices"},
      {"0,a.jpg,cat\n1,b.jpg,dog\n", {"a.jpg", "b.jpg"}, "which of its 3 columns"},
      {"0,a.jpg\n1,b.jpg\n", {"a.jpg", "b.jpg"}, "seem to count the rows"},
      {"id,file,label\n0,a.jpg,3\n1,b.jpg,\n", {"a.jpg", "b.jpg"}, "line 3 has ''"},
      {"file,class,label\na.jpg,3,4\n", {"a.jpg"}, "line 1 heads several columns"},
      {"a.jpg,7\nb.jpg,3.5\n", {"a.jpg", "b.jpg"}, "line 2 has '3.5'"},
      {"file,kind,fold\na.jpg,cat,1\nb.jpg,dog,3\n", {"a.jpg", "b.jpg"}, "head that one 'label'"},
      {"a.jpg;7\nb.jpg;1,000\n", {"a.jpg", "b.jpg"}, "line 2 has '1,000'"},
      {"a.jpg,1\n\xe9.jpg,3\n", {"é.jpg"}, "line 2 has the byte \\xe9, which is no UTF-8"},
      {"\xff\xfe\x01\xdc", kFiles, "UTF-16 text is damaged"},
      {"version https://git-lfs.github.com/spec/v1\nsize 9\n", kFiles, "a Git LFS pointer"},
      {std::string("PK\x03\x04\0[Content_Types].xml", 24), kFiles, "save it as CSV"},
      {"digit,fold\n0,0\n1,1\n", kFiles, "which of its 2 columns holds the class"},
      {"id,label\n1,5\n2,6\n", {"img_2.png", "img_9.png"}, "could count the rows"},
      {"\n", kFiles, "no labels"}};
  for (const auto& [text, files, message] : cases) {
    EXPECT_TRUE(raises(ErrorKind::Invalid, message, [&] { labels_in(text, files); })) << text;
  }
}

}  // namespace
}  // namespace ingot::test
