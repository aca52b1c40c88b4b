find_package(libzip CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)

ingot_add_library(ingot_exporter)
target_link_libraries(ingot_exporter PUBLIC ingot_ir
  PRIVATE ingot_runtime ingot_schema libzip::zip ONNX::onnx protobuf::libprotobuf)
