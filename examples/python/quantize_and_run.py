"""Quantizes the demo model, checks it on other images, and runs it.

python examples/python/quantize_and_run.py models/fashion int8.ingot
"""

import sys
from pathlib import Path

import numpy as np

import ingot

folder, output = Path(sys.argv[1]), Path(sys.argv[2])
model = folder / "model.onnx"
images = np.load(folder / "calibration.npz")["image"]

# Any iterable of dicts will do.
samples = ({"image": batch} for batch in np.split(images, 8))
result = ingot.quantize(model, output, samples)
print(f"{result.before.bytes:,} bytes became {result.after.bytes:,}")

verdict = ingot.verify(model, output, folder / "test.npz", labels=folder / "labels.txt")
print(f"accuracy went from {verdict.accuracy.original:.1%} to {verdict.accuracy.model:.1%}")
if not verdict:
    sys.exit(f"the int8 model differs too much: {verdict.outputs[0].failures}")

session = ingot.Session(output)
unseen = np.load(folder / "test.npz")["image"][:3].astype(np.float32)
(logits,) = session.run(None, {"image": unseen})
print("the first three test images show the classes", logits.argmax(axis=1))
