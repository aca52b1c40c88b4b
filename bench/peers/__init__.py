"""ONNX Runtime and OpenVINO with NNCF, as Ingot's benchmarks use them.

Importing this package switches their telemetry off. They read these variables as they load, so
import it before them.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["NNCF_CI"] = "1"
