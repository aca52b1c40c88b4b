"""Quantizes the demo model as far as a metric of your own allows: here, the log-likelihood.

python examples/python/own_metric.py models/fashion careful.ingot
"""

import sys
from pathlib import Path

import numpy as np

import ingot

folder, output = Path(sys.argv[1]), Path(sys.argv[2])
images = np.load(folder / "test.npz")["image"].astype(np.float32)
labels = np.loadtxt(folder / "labels.txt", dtype=int)


def log_likelihood(session: ingot.Session) -> float:
    """Called for the original, and for each model that is tried. Higher is better."""
    (logits,) = session.run(None, {"image": images})
    true_logits = logits[np.arange(len(labels)), labels]
    return float(np.mean(true_logits - np.logaddexp.reduce(logits, axis=1)))


result = ingot.quantize(
    folder / "model.onnx", output, folder / "calibration.npz", metric=log_likelihood, max_drop=0.005
)
print(f"the log-likelihood went from {result.metric.original:.4f} to {result.metric.model:.4f}")
print("not in int8:", [layer.name for layer in result.layers if layer.reason])
