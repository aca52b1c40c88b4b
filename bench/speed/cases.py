"""What is timed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

INGOT = "Ingot"
ONNXRUNTIME = "ONNX Runtime"
OPENVINO = "OpenVINO"
# With f32 not forced, it computes in bf16 where the CPU has that. It has a ratio of its own.
OPENVINO_DEFAULT = "OpenVINO's default"

# Ingot's. In int16 its peers compute in fp32.
PRECISIONS = ("fp32", "int16", "int8")
WORKLOADS = {
    "single": "batch 1",
    "batch8": "batch 8",
    "tokens16": "16 tokens",
    "tokens512": "512 tokens",
    "stream": "8 to 256 tokens",
    "padded": "32 padded texts",
    "startup": "start-up",
}

# With this model, a start of ingot-run costs only what the runtime itself does.
TINY_MODEL = "mnist8"


# Of a model's own samples, so many are timed.
TIMED_SAMPLES = 8


@dataclass(frozen=True)
class Photos:
    side: int = 224


@dataclass(frozen=True)
class Recordings:
    repository: str
    input_name: str


@dataclass(frozen=True)
class PaddedBatches:
    repository: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Phonemes:
    """Of a Piper voice."""


# samples.py makes them.
OwnSamples = Photos | Recordings | PaddedBatches | Phonemes


@dataclass(frozen=True)
class LargeModel:
    """One that models/export.py exports."""

    title: str
    # In each round of the stream; 0 for a model that takes no text.
    stream_requests: int = 0
    times_startup: bool = False
    # Random weights leave no accuracy for `quantize` to protect.
    is_trained: bool = True
    # Its folder is NAME-dynamo.
    uses_dynamo: bool = False
    # For a model that the accuracy comparison does not have. It is timed on one workload only.
    samples: OwnSamples | None = None
    workload: str = "single"
    # Decides the peers' int8 settings.
    is_transformer: bool = False
    # False where shapes hang on values. Rounding changes those, so int8 cannot be compared.
    has_set_shapes: bool = True


def _for_speech(title: str, repository: str, name: str, *, uses_dynamo: bool) -> LargeModel:
    samples = Recordings(repository, name)
    return LargeModel(title, uses_dynamo=uses_dynamo, samples=samples, is_transformer=True)


def _for_batches(title: str, repository: str, columns: int, *, uses_dynamo: bool) -> LargeModel:
    samples = PaddedBatches(repository, ("sentence1", "sentence2")[:columns])
    return LargeModel(
        title, uses_dynamo=uses_dynamo, samples=samples, workload="padded", is_transformer=True
    )


LARGE_MODELS = {
    "resnet18": LargeModel("ResNet-18"),
    "resnet50": LargeModel("ResNet-50", times_startup=True),
    "mobilenetv2": LargeModel("MobileNetV2", is_trained=False),
    "minilm": LargeModel("MiniLM", stream_requests=24, is_transformer=True),
    "vit": LargeModel("ViT-B", is_transformer=True),
    "distilbert-sst2": LargeModel(
        "DistilBERT", stream_requests=6, times_startup=True, is_transformer=True
    ),
    "efficientnet": LargeModel("EfficientNet-B0", samples=Photos()),
    "convnext": LargeModel("ConvNeXt-T", samples=Photos(), uses_dynamo=True),
    "swin": LargeModel("Swin-T", samples=Photos(), is_transformer=True),
    "densenet": LargeModel("DenseNet-121", samples=Photos(), uses_dynamo=True),
    "resnext": LargeModel("ResNeXt-50", samples=Photos()),
    "dinov2": LargeModel("DINOv2-S", samples=Photos(), uses_dynamo=True, is_transformer=True),
    "detr": LargeModel("DETR", samples=Photos(480), is_transformer=True),
    "yolo": LargeModel("YOLO11n's shape", samples=Photos(640), is_trained=False),
    "deeplab": LargeModel("DeepLabV3", samples=Photos(512), is_trained=False, uses_dynamo=True),
    "segformer": LargeModel(
        "SegFormer-B0", samples=Photos(512), is_trained=False, is_transformer=True
    ),
    "faster-rcnn": LargeModel(
        "Faster R-CNN", samples=Photos(320), is_trained=False, has_set_shapes=False
    ),
    "whisper-encoder": _for_speech(
        "Whisper's encoder", "openai/whisper-tiny", "input_features", uses_dynamo=True
    ),
    "wav2vec2": _for_speech(
        "wav2vec2", "facebook/wav2vec2-base-960h", "input_values", uses_dynamo=False
    ),
    "piper": LargeModel(
        "Piper",
        stream_requests=TIMED_SAMPLES,
        samples=Phonemes(),
        has_set_shapes=False,
    ),
    "embedder": _for_batches(
        "MiniLM, pooled", "sentence-transformers/all-MiniLM-L6-v2", 1, uses_dynamo=False
    ),
    "reranker": _for_batches(
        "MiniLM reranker", "cross-encoder/ms-marco-MiniLM-L6-v2", 2, uses_dynamo=True
    ),
}

# In the data folder, each with a stored input.
SMALL_MODELS = (
    "mnist8",
    "silero_vad",
    "gtcrn_stream",
    "magika_standard_v3_3",
    "ppocr_cls",
    "ppocr_det",
    "squeezenet_fp16",
    "ultraface_rfb320",
    "yunet_n_dynamic",
)

MODELS = (*LARGE_MODELS, *SMALL_MODELS)


@dataclass(frozen=True)
class Case:
    model: str
    precision: str
    workload: str
    threads: int

    @property
    def title(self) -> str:
        return LARGE_MODELS[self.model].title if self.model in LARGE_MODELS else self.model

    @property
    def peers_precision(self) -> str:
        return "int8" if self.precision == "int8" else "fp32"

    @property
    def has_own_samples(self) -> bool:
        return self.model in LARGE_MODELS and LARGE_MODELS[self.model].samples is not None

    @property
    def stream_requests(self) -> int:
        """How many different requests a turn takes, or 0 if it repeats one."""
        is_stream = self.workload == "stream" or self.has_own_samples
        return LARGE_MODELS[self.model].stream_requests if is_stream else 0

    def __str__(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        return f"{self.title}, {self.precision}, {WORKLOADS[self.workload]}, {threads}"

    def position(self) -> tuple[int, ...]:
        """The order of the report."""
        return (
            list(WORKLOADS).index(self.workload),
            PRECISIONS.index(self.precision),
            MODELS.index(self.model),
            self.threads,
        )


def _applies(case: Case) -> bool:
    if case.model in SMALL_MODELS:
        workloads = {"single", "startup"} if case.model == TINY_MODEL else {"single"}
        return case.precision == "fp32" and case.workload in workloads
    model = LARGE_MODELS[case.model]
    if model.samples:
        return case.workload == model.workload and (
            case.precision != "int8" or model.has_set_shapes
        )
    if case.workload == "padded":
        return False
    if case.workload == "startup":
        return model.times_startup and case.precision == "fp32"
    return case.workload in {"single", "batch8"} or model.stream_requests > 0


def cases_of(
    models: list[str], precisions: list[str], workloads: list[str], threads: list[int]
) -> Iterator[Case]:
    return filter(_applies, (Case(*c) for c in product(models, precisions, workloads, threads)))
