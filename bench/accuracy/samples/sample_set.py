"""What a maker of samples takes and gives, and the form that a set has on disk."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from peers.tensors import Tensors

Item = TypeVar("Item")

SEED = 0
CALIBRATION_STRIDE = 10
# For the sets that are generated, and so can have any size.
CALIBRATION_COUNT = 100
EVALUATION_COUNT = 400


@dataclass(frozen=True)
class Sources:
    """The folder of data that docs/accuracy.md describes, and the model to make samples for."""

    data: Path
    model: Path

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.data / "text" / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    def sentences(self) -> list[str]:
        """Plain English, to write onto photos and to speak."""
        found = {row["sentence1"] for row in self.table("stsb_dev.tsv")}
        return sorted(sentence for sentence in found if sentence.isascii())

    def labelled_photos(self) -> list[tuple[Path, int]]:
        folder = self.data / "photos"
        lines = (folder / "labels.tsv").read_text(encoding="utf-8").splitlines()
        return sorted((folder / name, int(label)) for name, label in map(str.split, lines))

    def photos(self) -> list[Path]:
        return [photo for photo, _ in self.labelled_photos()]


@dataclass(frozen=True)
class SampleSet:
    """Any first part of `evaluation` is a fair subset of it. `labels` belong to `evaluation`."""

    calibration: Iterable[Tensors]
    evaluation: Iterable[Tensors]
    labels: Sequence[float] = ()

    def write(self, folder: Path) -> None:
        for part, samples in (("calibration", self.calibration), ("evaluation", self.evaluation)):
            (folder / part).mkdir()
            for index, sample in enumerate(samples):
                np.savez(folder / part / f"{index:04}.npz", allow_pickle=False, **sample)
        if self.labels:
            (folder / "labels.txt").write_text("".join(f"{label}\n" for label in self.labels))


def shuffled(items: Sequence[Item]) -> list[Item]:
    return [items[index] for index in np.random.default_rng(SEED).permutation(len(items))]


def split(items: Sequence[Item], stride: int = CALIBRATION_STRIDE) -> tuple[list[Item], list[Item]]:
    """Every `stride`th item to calibrate and the others to evaluate, both shuffled."""
    others = [item for index, item in enumerate(items) if index % stride]
    return shuffled(items[::stride]), shuffled(others)


def split_for_generating(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """In the proportion of the samples to be generated from them."""
    return split(items, 1 + EVALUATION_COUNT // CALIBRATION_COUNT)
