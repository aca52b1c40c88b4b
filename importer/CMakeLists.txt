find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX 1.22 CONFIG REQUIRED)

ingot_add_library(ingot_importer)
target_link_libraries(ingot_importer PUBLIC ingot_ir PRIVATE ONNX::onnx protobuf::libprotobuf)
