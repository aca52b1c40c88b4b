"""The speed comparison with ONNX Runtime and OpenVINO. compare_speed.py runs it."""
