find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
# FindPNG would also ask for the headers of zlib.
ingot_find_library(png png.h)

ingot_add_library(ingot_importer)
ingot_precompile_headers(ingot_importer)
target_link_libraries(ingot_importer PUBLIC ingot_ir
  PRIVATE ONNX::onnx protobuf::libprotobuf libzip::zip JPEG::JPEG ingot_external::png
          utf8proc::utf8proc)
