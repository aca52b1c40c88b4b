"""One benchmark's folder: its model, its samples, and what has been computed from them."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from accuracy.catalog import Benchmark
from accuracy.samples.sample_set import Sources
from accuracy.tasks import Outputs
from peers import onnxruntime_peer
from peers.tensors import Array, Runner, Tensors, load_tensors


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a path to write in place of `path`, which then appears whole or not at all.

    What is written beside it comes along, and arrives first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        draft = Path(scratch) / path.name
        yield draft
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file == draft):
            file.replace(path.parent / file.name)


@contextlib.contextmanager
def folder_of(files: Sequence[Path], parent: Path) -> Iterator[Path]:
    """A temporary folder with these samples, in this order. They must be on `parent`'s disk."""
    with tempfile.TemporaryDirectory(dir=parent, prefix="subset-") as scratch:
        for index, file in enumerate(files):
            (Path(scratch) / f"{index}.npz").hardlink_to(file)
        yield Path(scratch)


def write_outputs(outputs: Outputs, file: Path) -> None:
    arrays = {
        f"{index}:{name}": array
        for index, sample in enumerate(outputs)
        for name, array in sample.items()
    }
    with whole(file) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def read_outputs(file: Path) -> Outputs:
    samples: dict[str, Tensors] = {}
    for key, array in load_tensors(file).items():
        index, _, name = key.partition(":")
        samples.setdefault(index, {})[name] = array
    return list(samples.values())


@dataclass(frozen=True)
class Workspace:
    benchmark: Benchmark
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / self.benchmark.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    def calibration(self) -> list[Path]:
        return sorted((self.folder / "calibration").glob("*.npz"))

    def evaluation(self) -> list[Path]:
        return sorted((self.folder / "evaluation").glob("*.npz"))

    def labels(self) -> Array:
        file = self.folder / "labels.txt"
        return np.loadtxt(file) if file.exists() else np.empty(0)

    def create(self, sources: Sources) -> None:
        """Makes the samples and links them and the model here. Keeps what exists."""
        shared = self.root / "samples" / self.benchmark.sample_set
        if not shared.exists():
            note(f"writing {shared}")
            with whole(shared) as draft:
                draft.mkdir()
                self.benchmark.make_samples(sources).write(draft)
        if not self.folder.exists():
            with whole(self.folder) as draft:
                draft.mkdir()
                (draft / self.model.name).symlink_to(sources.model.resolve())
                for entry in shared.iterdir():
                    (draft / entry.name).symlink_to(".." / entry.relative_to(self.root))

    def run(self, runner: Runner, limit: int | None = None) -> Outputs:
        """The outputs for the first `limit` evaluation samples, with any state carried along."""
        inputs = {name: np.array(value) for name, value in self.benchmark.frozen_inputs.items()}
        results = []
        for file in self.evaluation()[:limit]:
            outputs = runner(inputs | load_tensors(file))
            inputs |= {fed: outputs[output] for output, fed in self.benchmark.state.items()}
            results.append(outputs)
        return results

    def reference(self, threads: int) -> Outputs:
        """The float32 outputs for every evaluation sample."""
        file = self.folder / "reference.npz"
        if not file.exists():
            note(f"{self.benchmark.name}: float32")
            write_outputs(self.run(onnxruntime_peer.load_reference(self.model, threads)), file)
        return read_outputs(file)
