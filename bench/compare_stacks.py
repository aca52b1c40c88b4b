"""Times Ingot inside whole programs, beside its peers. docs/serving.md has the method."""

import argparse
import csv
import json
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime.quantization
import openvino
import timm
import torch
from openvino.preprocess import PrePostProcessor, ResizeAlgorithm
from PIL import Image
from sentence_transformers import SentenceTransformer

import ingot
from accuracy.markdown import Row, replace_block, section
from decoding import loops
from decoding.files import Files
from peers import host, openvino_peer
from peers.tensors import Array

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build/release/bin/ingot"
MEAN, DEVIATION = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
RECIPE: dict[str, Any] = {"resize": (224, 224), "mean": MEAN, "std": DEVIATION}
RESIZES = {
    "OpenVINO, same resizing": ResizeAlgorithm.RESIZE_BILINEAR_PILLOW,
    "OpenVINO, no antialiasing": ResizeAlgorithm.RESIZE_LINEAR,
}
CALIBRATION_SIZE = 32
STREAM_SECONDS = 2


def seconds_of(calls: dict[str, Callable[[], object]], rounds: int, runs: int) -> dict[str, float]:
    contenders = {name: partial(loops.repeated, call, runs) for name, call in calls.items()}
    return {name: times.step for name, times in loops.in_turn(contenders, rounds).items()}


def scaled(photo: Image.Image) -> Array:
    pixels = np.asarray(photo.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR))
    result: Array = ((pixels - MEAN) / DEVIATION).astype(np.float32).transpose(2, 0, 1)[None].copy()
    return result


class Classifier:
    """MobileNetV3 in fp32 and in each tool's int8."""

    def __init__(self, files: Files, photos: Path) -> None:
        self._files = files
        self.photos = [
            Image.open(it) for it in sorted(photos.glob("*.jpg"))[: CALIBRATION_SIZE + 1]
        ]
        self._model = files.kept("mobilenetv3.onnx", self._export)
        self._samples = [scaled(photo) for photo in self.photos[1:]]

    @staticmethod
    def _export(path: Path) -> None:
        model = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=True).eval()
        example = (torch.zeros(1, 3, 224, 224),)
        torch.onnx.export(model, example, path, input_names=["image"], dynamo=False)

    def peers(self, precision: str) -> Any:
        def quantize(path: Path) -> None:
            samples = [path.with_name(f"{index}.npz") for index in range(len(self._samples))]
            for sample, image in zip(samples, self._samples, strict=True):
                np.savez(sample, image=image)
            openvino_peer.quantize(self._model, samples, path, openvino_peer.Setting())

        path = self._model if precision == "fp32" else self._files.kept("int8.xml", quantize)
        return openvino.Core().read_model(path)

    def ours(self, precision: str, *, embedded: bool) -> Path:
        options = {**RECIPE, "embed_preprocess": True} if embedded else {}
        frames = [np.asarray(photo.convert("RGB"))[None] for photo in self.photos[1:]]

        def make(path: Path) -> None:
            if precision == "fp32":
                ingot.optimize(self._model, path, **options)
            else:
                ingot.quantize(self._model, path, frames if embedded else self._samples, **options)

        return self._files.kept(f"{precision}-{embedded}.ingot", make)


def with_preprocessing(model: Any, frame: Array, algorithm: ResizeAlgorithm) -> Any:
    steps = PrePostProcessor(model)
    tensor = steps.input().tensor().set_element_type(openvino.Type.u8)
    tensor.set_layout(openvino.Layout("NHWC")).set_shape(frame.shape)
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    # Resizing the bytes first is its fastest way.
    resized = steps.input().preprocess().resize(algorithm)
    resized.convert_element_type(openvino.Type.f32).mean(MEAN).scale(DEVIATION)
    return steps.build()


def frames(files: Files, arguments: argparse.Namespace) -> str:
    classifier = Classifier(files, arguments.photos)
    photo = classifier.photos[0].convert("RGB").resize((1920, 1080))
    frame = np.array(photo)[None]
    rows: list[Row] = []
    for precision in ("fp32", "int8"):
        ours = classifier.ours(precision, embedded=True)
        for threads in arguments.threads:
            calls: dict[str, Callable[[], object]] = {
                "Ingot": partial(ingot.Session(ours, threads=threads).run, None, {"image": frame})
            }
            for name, algorithm in RESIZES.items():
                theirs = with_preprocessing(classifier.peers(precision), frame, algorithm)
                request = openvino_peer.compile_model(theirs, threads).create_infer_request()
                calls[name] = partial(request.infer, frame, share_inputs=True)
            times = seconds_of(calls, arguments.rounds, 15).values()
            rows.append([precision, str(threads), *(f"{1000 * it:.2f}" for it in times)])
    columns = ["threads", "Ingot", *RESIZES]
    return section("From a 1080p frame to MobileNetV3's result, ms", ["precision"], columns, rows)


def peers_throughput(model: Any, image: Array) -> loops.Times:
    config = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": "f32"}
    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(model, "CPU", config))
    for request in queue:
        request.infer(image)
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + STREAM_SECONDS:
        queue.start_async()
        count += 1
    queue.wait_all()
    seconds = (time.perf_counter() - start) / count
    return loops.Times(seconds, seconds)


def own_throughput(model: Path, count: int) -> loops.Times:
    command = [
        str(PROGRAM),
        "bench",
        str(model),
        "--json",
        "--threads",
        "1",
        "--streams",
        str(count),
    ]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = 1 / result["throughput"]["requests_per_second"]
    return loops.Times(seconds, seconds)


def streams(files: Files, arguments: argparse.Namespace) -> str:
    classifier = Classifier(files, arguments.photos)
    rows: list[Row] = []
    for precision in ("fp32", "int8"):
        ours = classifier.ours(precision, embedded=False)
        image = scaled(classifier.photos[0])
        contenders = {
            "one": partial(own_throughput, ours, 1),
            "two": partial(own_throughput, ours, 2),
            "peer": partial(peers_throughput, classifier.peers(precision), image),
        }
        times = loops.in_turn(contenders, arguments.rounds)
        rows.append([precision, *(f"{1 / it.step:.0f}" for it in times.values())])
    columns = ["one stream", "two streams", "OpenVINO's throughput mode"]
    return section("MobileNetV3, requests a second", ["precision"], columns, rows)


def encoder(folder: Path, name: str, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    settings = {"file_name": name, "session_options": options}
    return SentenceTransformer(str(folder), backend="onnx", model_kwargs=settings)


def sentences(files: Files, arguments: argparse.Namespace) -> str:
    def export(path: Path) -> None:
        name = "sentence-transformers/all-MiniLM-L6-v2"
        SentenceTransformer(name, backend="onnx", model_kwargs={"export": True}).save(str(path))
        onnxruntime.quantization.quantize_dynamic(
            path / "onnx/model.onnx", path / "onnx/int8.onnx", per_channel=True
        )

    with arguments.sentences.open(encoding="utf-8", newline="") as table:
        texts = [row["sentence"] for row in csv.DictReader(table, dialect="excel-tab")]
    folder = files.kept("encoder", export)
    original = encoder(folder, "onnx/model.onnx", 0)
    expected = original.encode(texts)
    peers = {threads: encoder(folder, "onnx/int8.onnx", threads) for threads in arguments.threads}
    ingot.use_in_optimum()
    samples = original.tokenizer(files.help_sentences(), padding=True, return_tensors="np")
    output = folder / "onnx/int8.ingot"
    ingot.quantize(folder / "onnx/model.onnx", output, dict(samples), skip_padding=True)
    rows: list[Row] = []
    for threads, peer in peers.items():
        torch.set_num_threads(threads)
        both = {"peer": peer, "own": encoder(folder, "onnx/int8.ingot", threads)}
        calls = {name: partial(model.encode, texts) for name, model in both.items()}
        theirs, ours = seconds_of(dict(calls), arguments.rounds, 1).values()
        cosines = [f"{(call() * expected).sum(1).mean():.4f}" for call in calls.values()]
        rows.append(
            [str(threads), f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}", *cosines]
        )
    columns = ["ONNX Runtime, s", "Ingot, s", "ratio", "its cosine to fp32", "Ingot's"]
    title = f"sentence-transformers in int8, on {len(texts)} sentences"
    return section(title, ["threads"], columns, rows)


PARTS = {"frames": frames, "streams": streams, "sentences": sentences}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a folder of .jpg files")
    parser.add_argument("--sentences", type=Path, required=True, help="SST-2's dev.tsv")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--work", type=Path, default=ROOT / "build/stacks", help="keeps models")
    parser.add_argument("--docs", action="store_true", help="also update docs/serving.md")
    arguments = parser.parse_args()
    for part in arguments.parts:
        text = PARTS[part](Files(arguments.work), arguments) + f"On {host.describe()}.\n"
        print(text, flush=True)
        if arguments.docs:
            replace_block(ROOT / "docs/serving.md", part, text)


if __name__ == "__main__":
    main()
