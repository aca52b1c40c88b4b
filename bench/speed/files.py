"""Everything that a case needs on disk. What exists is kept, so only the first run is slow."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnx

from accuracy.catalog import BENCHMARKS
from accuracy.samples.sample_set import Sources
from accuracy.workspace import Workspace, note, whole
from peers import host, modernize, onnxruntime_peer
from peers.tensors import Array, Tensors, load_tensors
from speed import inputs, runtimes
from speed.cases import INGOT, LARGE_MODELS, ONNXRUNTIME, OPENVINO, OPENVINO_DEFAULT, Case
from speed.results import Machine
from speed.samples import make_samples

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ("ingot", "ingot-run", "ingot-timer")
CALIBRATION_SAMPLES = 32
# For a model that has no samples of its own, one that takes the same.
SAMPLES_OF = {"mobilenetv2": "resnet18"}
EMPTY_MODEL = """<ir_version: 8, opset_import: ["": 17]>
empty (float[1] x) => (float[1] y) { y = Identity(x) }"""


@dataclass(frozen=True)
class Contender:
    runtime: str
    model: Path
    variant: str = ""

    def __str__(self) -> str:
        return f"{self.runtime} ({self.variant})" if self.variant else self.runtime


@dataclass(frozen=True)
class Requests:
    """A folder in the form that timers.py describes."""

    folder: Path
    names: list[str]
    multiply_adds: float

    def expected(self) -> list[Array]:
        """ONNX Runtime's fp32 outputs for the first request."""
        return list(load_tensors(self.folder / "expected.npz").values())


@dataclass(frozen=True)
class Prepared:
    case: Case
    requests: Requests
    # Ingot comes first.
    contenders: list[Contender]


def _kept(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        note(f"writing {path}")
        with whole(path) as draft:
            write(draft)
    return path


@dataclass(frozen=True)
class Files:
    programs: Path
    work: Path
    exported: Path
    # The folder of photos, sentences and small models, if there is one.
    data: Path | None
    # Where the accuracy comparison keeps its samples.
    samples: Path
    machine: Machine

    @cached_property
    def build(self) -> str:
        digest = hashlib.sha256()
        for name in PROGRAMS:
            digest.update((self.programs / name).read_bytes())
        return digest.hexdigest()[:12]

    @property
    def _ingot_folder(self) -> Path:
        """In the build tree, so that several trees can share the peers' files."""
        return self.programs.parent / "speed-models" / self.build

    def empty_model(self) -> Path:
        model = onnx.parser.parse_model(EMPTY_MODEL)
        return _kept(self.work / "empty.onnx", partial(onnx.save, model))

    def prepare(self, case: Case) -> Prepared:
        contenders = [Contender(INGOT, self._ingot_model(case))]
        for runtime in self.machine.peer_versions:
            if case.precision == "int8":
                contenders += self._int8_contenders(case.model, runtime)
            elif case.workload != "startup" or runtime == ONNXRUNTIME:
                contenders.append(Contender(runtime, self._peers_source(case.model)))
        is_headline = case.workload in {"single", "padded"} and case.model in LARGE_MODELS
        if case.precision != "int8" and is_headline and host.has_bf16():
            contenders.append(Contender(OPENVINO_DEFAULT, self._peers_source(case.model)))
        return Prepared(case, self._requests(case), contenders)

    def remove_other_builds(self) -> None:
        for folder in self._ingot_folder.parent.glob("*"):
            if folder.name != self.build:
                shutil.rmtree(folder)

    def _source(self, model: str) -> Path:
        if model not in LARGE_MODELS:
            assert self.data is not None
            return self.data / "models" / model / "model.onnx"
        model += "-dynamo" if LARGE_MODELS[model].uses_dynamo else ""
        if not (self.exported / model).exists():
            script = ROOT / "models/export.py"
            subprocess.run([sys.executable, script, model, "--cache", self.exported], check=True)
        return self.exported / model / "model.onnx"

    def _peers_source(self, model: str) -> Path:
        """With what Ingot does to an old export: its weights frozen, and float16 widened."""
        source = self._source(model)
        if model in LARGE_MODELS:
            return source
        path = self.work / model / "plain.onnx"
        return _kept(path, lambda output: onnx.save(modernize.plain_float32(source), output))

    def _workspace(self, model: str) -> Workspace:
        assert self.data is not None
        workspace = Workspace(BENCHMARKS[SAMPLES_OF.get(model, model)], self.samples)
        workspace.create(Sources(self.data, self._source(workspace.benchmark.source)))
        return workspace

    def _own_samples(self, model: str) -> Path:
        def write(folder: Path) -> None:
            wanted = LARGE_MODELS[model].samples
            assert wanted is not None
            assert self.data is not None
            folder.mkdir()
            make_samples(wanted, Sources(self.data, self._source(model))).write(folder)

        return _kept(self.work / model / "samples", write)

    def _calibration(self, model: str) -> Path:
        if LARGE_MODELS[model].samples:
            return self._own_samples(model) / "calibration"

        def copy(folder: Path) -> None:
            folder.mkdir()
            for sample in self._workspace(model).calibration()[:CALIBRATION_SAMPLES]:
                shutil.copy(sample, folder)

        return _kept(self.work / model / "calibration", copy)

    def _ingot_model(self, case: Case) -> Path:
        def convert(output: Path) -> None:
            job: list[str | Path] = ["optimize"]
            if case.precision == "int8":
                job = ["quantize", "--data", self._calibration(case.model)]
                job += [] if LARGE_MODELS[case.model].is_trained else ["--skip", "float-fallback"]
            elif case.precision == "int16":
                job = ["quantize", "--precision", "int16"]
            command = [self.programs / "ingot", *job, self._source(case.model), "-o", output]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        return _kept(self._ingot_folder / f"{case.model}-{case.precision}.ingot", convert)

    def _int8_contenders(self, model: str, runtime: str) -> Iterator[Contender]:
        is_transformer = LARGE_MODELS[model].is_transformer
        samples = sorted(self._calibration(model).iterdir())
        # ONNX Runtime's weights have 7 bits on a CPU without VNNI.
        version = self.machine.peer_versions[runtime]
        bits = "" if self.machine.has_vnni or runtime == OPENVINO else "-7bit"
        folder = self.work / model / f"{runtime}-{version}{bits}".replace(" ", "")

        def with_nncf(output: Path) -> None:
            from peers import openvino_peer  # noqa: PLC0415 - it takes seconds to import

            setting = openvino_peer.Setting(transformer=is_transformer)
            openvino_peer.quantize(self._source(model), samples, output, setting)

        def with_onnxruntime(setting: onnxruntime_peer.Setting, output: Path) -> None:
            prepare = partial(onnxruntime_peer.prepare, self._source(model))
            prepared = _kept(folder / "prepared.onnx", prepare)
            onnxruntime_peer.quantize(prepared, samples, output, setting)

        if runtime == OPENVINO:
            yield Contender(runtime, _kept(folder / "int8.xml", with_nncf))
            return
        settings = {"static": onnxruntime_peer.Setting()}
        if is_transformer:
            settings = {
                "static": onnxruntime_peer.Setting(all_operators=False),
                "dynamic": onnxruntime_peer.Setting("dynamic"),
            }
        for variant, setting in settings.items():
            file = _kept(folder / f"{variant}.onnx", partial(with_onnxruntime, setting))
            yield Contender(runtime, file, variant)

    def _samples(self, case: Case) -> list[Tensors]:
        """An int8 model needs inputs like those that it was calibrated on."""
        if case.has_own_samples:
            files = sorted((self._own_samples(case.model) / "evaluation").iterdir())
            return [load_tensors(file) for file in files]
        if case.peers_precision == "fp32":
            return [inputs.stored_sample(self._source(case.model))]
        files = self._workspace(case.model).evaluation()[: inputs.BATCH]
        return [load_tensors(file) for file in files]

    def _requests(self, case: Case) -> Requests:
        def write(folder: Path) -> None:
            source = self._source(case.model)
            run = partial(runtimes.open_onnxruntime(source, threads=1).run, None)
            # A classifier that is undecided gives logits near zero, against which any error looms.
            requests = max(
                inputs.request_choices(case, self._samples(case)),
                key=lambda choice: float(np.linalg.norm(run(choice[0])[0])),
            )
            for index, request in enumerate(requests):
                (folder / str(index)).mkdir(parents=True)
                for k, array in enumerate(request.values()):
                    np.save(folder / str(index) / f"input_{k}.npy", array)
            np.savez(folder / "expected.npz", *run(requests[0]))
            is_counted = (
                case.model in LARGE_MODELS
                and LARGE_MODELS[case.model].has_set_shapes
                and case.workload not in {"stream", "startup"}
            )
            count = runtimes.multiply_adds(source, requests[0]) if is_counted else 0
            facts = {"names": list(requests[0]), "multiply_adds": count}
            (folder / "facts.json").write_text(json.dumps(facts))

        folder = _kept(self.work / case.model / f"{case.peers_precision}-{case.workload}", write)
        return Requests(folder, **json.loads((folder / "facts.json").read_text()))
