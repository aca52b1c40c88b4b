"""The demo model, with images whose classes ONNX Runtime's stored outputs give."""

from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest
from installation import BUILD, FASHION, run
from onnx import numpy_helper

SIDES = ("input", "output")


@dataclass(frozen=True)
class Demo:
    model: Path
    images: list[Path]
    lines: list[str]

    def check_classify(self, program, **variables):
        """For examples/c."""
        assert run(program, self.model, self.images[0], **variables) == self.lines[0]

    def check_serve(self, program, **variables):
        """For examples/cpp."""
        assert run(program, self.model, *self.images, **variables) == "".join(self.lines)


@pytest.fixture(scope="session")
def stored_samples():
    """Pairs of an image and its logits."""
    arrays = [
        [numpy_helper.to_array(onnx.load_tensor(folder / f"{side}_0.pb")) for side in SIDES]
        for folder in sorted((FASHION / "expected").glob("test_data_set_*"))
    ]
    return [pair for images, logits in arrays for pair in zip(images, logits, strict=True)]


@pytest.fixture(scope="session")
def demo(tmp_path_factory, stored_samples):
    folder = tmp_path_factory.mktemp("demo")
    model = folder / "model.ingot"
    run(BUILD / "bin/ingot", "optimize", FASHION / "model.onnx", "--self-test", "-o", model)
    images = [folder / f"{index}.raw" for index in range(len(stored_samples))]
    for path, (image, _) in zip(images, stored_samples, strict=True):
        image.tofile(path)
    lines = [f"class {logits.argmax()}\n" for _, logits in stored_samples]
    assert len(set(lines)) > 1
    return Demo(model, images, lines)
