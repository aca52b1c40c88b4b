"""Sets Ingot's quantizer beside ONNX Runtime's and NNCF. docs/accuracy.md gives the method."""
