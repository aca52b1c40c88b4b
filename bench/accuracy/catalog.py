"""The models that are compared, each with its samples and its task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

import numpy as np

from accuracy.samples import faces, lettering, photos, sentences, speech
from accuracy.samples.photos import IMAGENET_MEAN, IMAGENET_STD, ImageInput
from accuracy.samples.sample_set import SampleSet, Sources
from accuracy.tasks import Classification, Detection, Similarity, Task
from peers.tensors import Array, Tensors

FACE_THRESHOLD = 0.7
TEXT_THRESHOLD = 0.3
SPEECH_THRESHOLD = 0.5


class Family(Enum):
    """Decides which of the peers' settings are worth trying."""

    CONVOLUTIONAL = auto()
    TEXT_TRANSFORMER = auto()
    VISION_TRANSFORMER = auto()


@dataclass(frozen=True)
class Benchmark:
    name: str
    # The folder that holds model.onnx, among the exported models or those of the data folder.
    source: str
    # None for a model that the peers do not quantize.
    family: Family | None
    task: Task
    make_samples: Callable[[Sources], SampleSet]
    # Benchmarks with one name here share the files.
    sample_set: str
    # On this many evaluation samples, a peer's settings compete.
    trial_samples: int = 100
    # The input that each output is fed back to.
    state: Mapping[str, str] = field(default_factory=dict)
    frozen_inputs: Mapping[str, int] = field(default_factory=dict)
    # Whether Ingot also quantizes it with a budget.
    tries_budget: bool = False


def _ultraface_marks(outputs: Tensors) -> Array:
    return outputs["scores"][..., 1] > FACE_THRESHOLD


def _yunet_marks(outputs: Tensors) -> Array:
    products = [outputs[f"cls_{stride}"] * outputs[f"obj_{stride}"] for stride in (8, 16, 32)]
    return np.concatenate(products, axis=1) > FACE_THRESHOLD**2


def _text_marks(outputs: Tensors) -> Array:
    return outputs["save_infer_model/scale_0.tmp_0"] > TEXT_THRESHOLD


def _speech_marks(outputs: Tensors) -> Array:
    return outputs["output"] > SPEECH_THRESHOLD


def _resnet(name: str) -> Benchmark:
    return Benchmark(
        name=name,
        source=name,
        family=Family.CONVOLUTIONAL,
        task=Classification("logits"),
        make_samples=partial(
            photos.classified_photos, ImageInput("image", IMAGENET_MEAN, IMAGENET_STD), 256
        ),
        sample_set="imagenet",
    )


_BENCHMARKS = (
    _resnet("resnet18"),
    _resnet("resnet50"),
    Benchmark(
        name="vit",
        source="vit",
        family=Family.VISION_TRANSFORMER,
        task=Classification("logits"),
        make_samples=partial(photos.classified_photos, ImageInput("image", 127.5, 127.5), 224),
        sample_set="imagenet-vit",
    ),
    Benchmark(
        name="squeezenet",
        source="squeezenet_fp16",
        family=Family.CONVOLUTIONAL,
        task=Classification("softmaxout_1"),
        make_samples=partial(
            photos.classified_photos, ImageInput("data_0", (104, 117, 123), bgr=True), 256
        ),
        sample_set="imagenet-caffe",
        trial_samples=900,
    ),
    Benchmark(
        name="distilbert-sst2",
        source="distilbert-sst2",
        family=Family.TEXT_TRANSFORMER,
        task=Classification("logits"),
        make_samples=sentences.sst2,
        sample_set="sst2",
        trial_samples=300,
    ),
    Benchmark(
        name="minilm",
        source="minilm",
        family=Family.TEXT_TRANSFORMER,
        task=Similarity("last_hidden_state"),
        make_samples=sentences.stsb,
        sample_set="stsb",
    ),
    Benchmark(
        name="ultraface",
        source="ultraface_rfb320",
        tries_budget=True,
        family=Family.CONVOLUTIONAL,
        task=Detection(_ultraface_marks),
        make_samples=partial(
            faces.face_views, ImageInput("input", 127, 128), (320, 240), _ultraface_marks
        ),
        sample_set="faces-ultraface",
    ),
    Benchmark(
        name="yunet",
        source="yunet_n_dynamic",
        tries_budget=True,
        family=Family.CONVOLUTIONAL,
        task=Detection(_yunet_marks),
        make_samples=partial(
            faces.face_views, ImageInput("input", bgr=True), (320, 320), _yunet_marks
        ),
        sample_set="faces-yunet",
    ),
    Benchmark(
        name="ppocr_det",
        source="ppocr_det",
        tries_budget=True,
        family=Family.CONVOLUTIONAL,
        task=Detection(_text_marks),
        make_samples=partial(
            lettering.scenes, ImageInput("image", IMAGENET_MEAN, IMAGENET_STD, bgr=True)
        ),
        sample_set="text-scenes",
    ),
    Benchmark(
        name="ppocr_cls",
        source="ppocr_cls",
        tries_budget=True,
        family=Family.CONVOLUTIONAL,
        task=Classification("softmax_0.tmp_0"),
        make_samples=partial(lettering.turned_lines, ImageInput("x", 127.5, 127.5, bgr=True)),
        sample_set="text-lines",
        trial_samples=400,
    ),
    Benchmark(
        name="silero_vad",
        source="silero_vad",
        family=None,
        task=Detection(_speech_marks),
        make_samples=speech.speech,
        sample_set="speech",
        state={"stateN": "state"},
        frozen_inputs={"sr": speech.RATE},
    ),
)
BENCHMARKS = {benchmark.name: benchmark for benchmark in _BENCHMARKS}
