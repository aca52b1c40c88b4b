find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
# FindPNG would also ask for the headers of zlib.
ingot_find_library(png png.h)
ingot_find_library(webp webp/decode.h)
ingot_find_library(webpdemux webp/demux.h)
ingot_find_library(tiff tiffio.h)
ingot_find_library(leptonica leptonica/allheaders.h)
ingot_find_library(sndfile sndfile.h)
find_package(nlohmann_json CONFIG REQUIRED)

ingot_add_library(ingot_importer)
ingot_precompile_headers(ingot_importer)
target_link_libraries(ingot_importer PUBLIC ingot_ir
  PRIVATE ONNX::onnx protobuf::libprotobuf libzip::zip JPEG::JPEG ingot_external::png
          utf8proc::utf8proc ingot_external::webp ingot_external::webpdemux ingot_external::tiff
          ingot_external::leptonica ingot_external::sndfile nlohmann_json::nlohmann_json)
# Leptonica's header defines macros and names that no other source should meet.
set_source_files_properties(samples/picture_libraries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
