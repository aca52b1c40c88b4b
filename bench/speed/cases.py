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
    "startup": "start-up",
}

# With this model, a start of ingot-run costs only what the runtime itself does.
TINY_MODEL = "mnist8"


@dataclass(frozen=True)
class LargeModel:
    """One that models/export.py exports."""

    title: str
    # In each round of the stream; 0 for a model that takes no text.
    stream_requests: int = 0
    times_startup: bool = False
    # Random weights leave no accuracy for `quantize` to protect.
    is_trained: bool = True


LARGE_MODELS = {
    "resnet18": LargeModel("ResNet-18"),
    "resnet50": LargeModel("ResNet-50", times_startup=True),
    "mobilenetv2": LargeModel("MobileNetV2", is_trained=False),
    "minilm": LargeModel("MiniLM", stream_requests=24),
    "vit": LargeModel("ViT-B"),
    "distilbert-sst2": LargeModel("DistilBERT", stream_requests=6, times_startup=True),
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
    if case.workload == "startup":
        return model.times_startup and case.precision == "fp32"
    return case.workload in {"single", "batch8"} or model.stream_requests > 0


def cases_of(
    models: list[str], precisions: list[str], workloads: list[str], threads: list[int]
) -> Iterator[Case]:
    return filter(_applies, (Case(*c) for c in product(models, precisions, workloads, threads)))
