"""Trains the demo model, a small residual CNN, and writes it with its sample data.

The data is Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research
(MIT licence).
"""

import argparse
import gzip
import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reference_data import write_test_data

SEED = 0
EPOCHS = 6
BATCH = 128
PEAK_LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.05
OPSET = 17

SIDE = 28
CLASSES = 10
# Of the training set, in raw pixel values.
PIXEL_MEAN = 72.9
PIXEL_STD = 90.0
IDX_IMAGE_HEADER_BYTES = 16
IDX_LABEL_HEADER_BYTES = 8

CALIBRATION_IMAGES = 256
TEST_IMAGES = 1000
EXPECTED_BATCH = 4

Bytes = NDArray[np.uint8]


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    """A convolution that keeps the image size at stride 1, followed by batch normalization."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
    )


class ResidualBlock(nn.Module):
    """Two 3x3 convolutions and a shortcut, which is a projection where the shape changes."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.first = convolution(inputs, outputs, 3, stride)
        self.second = convolution(outputs, outputs, 3)
        keeps_shape = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if keeps_shape else convolution(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.shortcut(x)).relu()


class FashionNet(nn.Module):
    """Maps raw 0..255 pixels to class logits."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(1, 32, 3), nn.ReLU(), nn.MaxPool2d(2))
        self.block1 = ResidualBlock(32, 32)
        self.block2 = ResidualBlock(32, 64, stride=2)
        self.block3 = ResidualBlock(64, 64)
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, CLASSES))

    def forward(self, image: Tensor) -> Tensor:
        x = self.stem((image - PIXEL_MEAN) / PIXEL_STD)
        return self.head(self.block3(self.block2(self.block1(x))))


def read_split(dataset: Path, split: str) -> tuple[Bytes, Bytes]:
    """Returns the images, as [N, 1, 28, 28], and the labels of `train` or `t10k`."""

    def read(name: str, header_bytes: int) -> Bytes:
        content = gzip.decompress((dataset / f"{split}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    images = read("images-idx3", IDX_IMAGE_HEADER_BYTES).reshape(-1, 1, SIDE, SIDE)
    return images, read("labels-idx1", IDX_LABEL_HEADER_BYTES)


def train(images: Bytes, labels: Bytes) -> FashionNet:
    """Returns the trained model in evaluation mode."""
    torch.manual_seed(SEED)
    pixels = torch.tensor(images, dtype=torch.float32)
    targets = torch.tensor(labels, dtype=torch.int64)
    model = FashionNet()
    model.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY)
    steps = math.ceil(len(images) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, PEAK_LEARNING_RATE, EPOCHS * steps)
    for epoch in range(EPOCHS):
        total_loss = 0.0
        for rows in torch.randperm(len(images)).split(BATCH):
            mirrored = torch.rand(len(rows), 1, 1, 1) < 1 / 2
            batch = torch.where(mirrored, pixels[rows].flip(-1), pixels[rows])
            loss = nn.functional.cross_entropy(model(batch), targets[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total_loss += loss.item()
        print(f"epoch {epoch + 1} of {EPOCHS}: loss {total_loss / steps:.3f}", flush=True)
    model.to(memory_format=torch.contiguous_format).eval()
    return model


def accuracy(model: FashionNet, images: Bytes, labels: Bytes) -> float:
    """The share of images whose largest logit is the label."""
    with torch.no_grad():
        batches = torch.tensor(images, dtype=torch.float32).split(BATCH)
        predictions = torch.cat([model(batch).argmax(1) for batch in batches])
    return float(np.mean(predictions.numpy() == labels))


def export(model: FashionNet, path: Path) -> None:
    """Writes the model unoptimized, with BatchNorm still apart from its convolution."""
    torch.onnx.export(
        model,
        (torch.zeros(1, 1, SIDE, SIDE),),
        path,
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=OPSET,
        do_constant_folding=False,
        # The dynamo exporter would store stack traces, with their paths, in every node.
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--dataset",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        help="folder of the four .gz files (default: where Debian installs them)",
    )
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "fashion")
    arguments = parser.parse_args()
    try:
        train_images, train_labels = read_split(arguments.dataset, "train")
        test_images, test_labels = read_split(arguments.dataset, "t10k")
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing: install dataset-fashion-mnist or set --dataset")
    output: Path = arguments.output
    output.mkdir(parents=True, exist_ok=True)

    model = train(train_images, train_labels)
    print(f"parameters: {sum(weights.numel() for weights in model.parameters()):,}")
    print(f"test accuracy: {accuracy(model, test_images, test_labels):.2%}")

    export(model, output / "model.onnx")
    np.savez_compressed(output / "calibration.npz", image=train_images[:CALIBRATION_IMAGES])
    np.savez_compressed(output / "test.npz", image=test_images[:TEST_IMAGES])
    np.savetxt(output / "labels.txt", test_labels[:TEST_IMAGES], fmt="%d")
    batch = test_images[:EXPECTED_BATCH].astype(np.float32)
    write_test_data(output / "model.onnx", [{"image": batch}], output / "expected")


if __name__ == "__main__":
    main()
