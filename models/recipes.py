"""The benchmark models as PyTorch modules, each with its interface and two sample inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

from detector import Detector

Axes = dict[int, str]
Sample = dict[str, Tensor]

BATCH: Axes = {0: "batch"}
TOKENS: Axes = {0: "batch", 1: "sequence"}

BERT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
IMAGE_SHAPE = (3, 224, 224)
STATISTICS_BATCH = 8
SPEECH_SAMPLES = 80000
# Whisper always hears 30 seconds.
WHISPER_FRAMES = 3000

# The first batch is padded, so that its attention mask matters.
SENTENCES = (
    ["The film is slow to start, but its last hour is a joy.", "A dull and noisy mess."],
    ["Molten metal is poured into a mould, left to cool, and shipped to the mill as a plain bar."],
)


@dataclass(frozen=True)
class Recipe:
    """What an exporter needs. `inputs` and `outputs` give each tensor's dynamic axes, in order.

    The first sample is the one traced. Its dynamic sizes are above 1, which dynamo would fix.
    """

    module: nn.Module
    inputs: dict[str, Axes]
    outputs: dict[str, Axes]
    samples: list[Sample]
    # False where the order of rows hangs on rounding, as among a detector's boxes.
    is_comparable: bool = True


class Plain(nn.Module):
    """Gives a model's one tensor as a tuple."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor]:
        return (self.model(*inputs),)


class Fields(nn.Module):
    """Keeps these fields of a model's result, or of its first if it has one for each picture."""

    def __init__(self, model: nn.Module, fields: Sequence[str]) -> None:
        super().__init__()
        self.model = model
        self.fields = fields

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        result = self.model(*inputs)
        first = result[0] if isinstance(result, list) else result
        return tuple(first[field] for field in self.fields)


class CachedDecoder(nn.Module):
    """A language model whose cache goes in and out as plain tensors: key, value, key, ..."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        tokens, mask, positions, *past = inputs
        cache = transformers.DynamicCache(zip(past[0::2], past[1::2], strict=True))
        result = self.model(
            tokens, attention_mask=mask, position_ids=positions, past_key_values=cache
        )
        return (result.logits, *_flatten(result.past_key_values))


def _flatten(cache: transformers.DynamicCache) -> list[Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def _noise(name: str, shape: Sequence[int]) -> list[Sample]:
    generator = torch.Generator().manual_seed(0)
    return [{name: torch.randn(batch, *shape, generator=generator)} for batch in (2, 1)]


def _image_classifier(module: nn.Module) -> Recipe:
    return Recipe(module, {"image": BATCH}, {"logits": BATCH}, _noise("image", IMAGE_SHAPE))


def _transformers_image_classifier(repository: str) -> Recipe:
    model = transformers.AutoModelForImageClassification.from_pretrained(repository)
    return _image_classifier(Fields(model, ["logits"]))


def tokenized_sentences(repository: str, names: Sequence[str]) -> list[Sample]:
    """Two batches that differ in size and length, with the tokenizer's outputs of these names."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    batches = [tokenizer(sentences, padding=True, return_tensors="pt") for sentences in SENTENCES]
    return [{name: batch[name] for name in names} for batch in batches]


def _timm_classifier(name: str) -> Recipe:
    return _image_classifier(Plain(timm.create_model(f"hf-hub:timm/{name}", pretrained=True)))


def _untrained(make: Callable[[], nn.Module], shape: Sequence[int]) -> nn.Module:
    """Seeded random weights: a model to time, with no accuracy to measure."""
    torch.manual_seed(0)
    model = make().eval()
    # With the initial statistics the activations shrink to nothing, layer by layer. One batch
    # replaces them with measured ones.
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.train()
    with torch.no_grad():
        model(torch.randn(STATISTICS_BATCH, *shape))
    return model


def _picture_model(module: nn.Module, side: int, outputs: Sequence[str]) -> Recipe:
    samples = _noise("image", (3, side, side))
    return Recipe(module, {"image": BATCH}, dict.fromkeys(outputs, BATCH), samples)


def _pretrained_picture_model(model: nn.Module, side: int, outputs: Sequence[str]) -> Recipe:
    return _picture_model(Fields(model, outputs), side, outputs)


def _yolo() -> Recipe:
    side = 640
    return _picture_model(
        Plain(_untrained(partial(Detector, side), (3, side, side))), side, ["detections"]
    )


def _segmenter(make: Callable[[], nn.Module], field: str) -> Recipe:
    side = 512
    return _picture_model(Fields(_untrained(make, (3, side, side)), [field]), side, ["logits"])


def _segformer() -> nn.Module:
    """The configuration's defaults are those of B0."""
    config = transformers.SegformerConfig(num_labels=150)
    return transformers.SegformerForSemanticSegmentation(config)


def _faster_rcnn() -> Recipe:
    shape = (3, 320, 320)
    make = partial(
        torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn,
        weights_backbone=None,
        # Random scores lie near 1 / 91. This keeps about as many boxes as trained ones do.
        box_score_thresh=0.018,
    )
    fields = ["boxes", "labels", "scores"]
    samples = [{"image": sample["image"][:1]} for sample in _noise("image", shape)]
    outputs: dict[str, Axes] = {field: {0: "boxes"} for field in fields}
    model = Fields(_untrained(make, shape), fields)
    return Recipe(model, {"image": {}}, outputs, samples, is_comparable=False)


def _wav2vec2() -> Recipe:
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    inputs = {"input_values": {0: "batch", 1: "samples"}}
    outputs = {"logits": {0: "batch", 1: "frames"}}
    samples = _noise("input_values", [SPEECH_SAMPLES])
    return Recipe(Fields(model, ["logits"]), inputs, outputs, samples)


def _text_classifier(repository: str, names: Sequence[str]) -> Recipe:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(repository)
    samples = tokenized_sentences(repository, names)
    inputs = dict.fromkeys(names, TOKENS)
    return Recipe(Fields(model, ["logits"]), inputs, {"logits": BATCH}, samples)


class MeanPooled(nn.Module):
    """A sentence's embedding: the mean over its real tokens, at length 1."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor]:
        tokens = self.model(*inputs).last_hidden_state
        mask = inputs[1].unsqueeze(-1).expand(tokens.size()).float()
        mean = (tokens * mask).sum(1) / mask.sum(1).clamp(min=1e-9)
        return (nn.functional.normalize(mean),)


def _sentence_embedder() -> Recipe:
    repository = "sentence-transformers/all-MiniLM-L6-v2"
    model = MeanPooled(transformers.AutoModel.from_pretrained(repository))
    samples = tokenized_sentences(repository, BERT_INPUTS)
    return Recipe(model, dict.fromkeys(BERT_INPUTS, TOKENS), {"embedding": BATCH}, samples)


def _distilgpt2() -> Recipe:
    repository = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(repository)
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer.padding_side = "left"
    slots = [
        f"{layer}.{part}" for layer in range(model.config.n_layer) for part in ("key", "value")
    ]
    inputs = {
        "input_ids": TOKENS,
        "attention_mask": {0: "batch", 1: "total_sequence"},
        "position_ids": TOKENS,
        **{f"past_key_values.{slot}": {0: "batch", 2: "past_sequence"} for slot in slots},
    }
    outputs = {
        "logits": TOKENS,
        **{f"present.{slot}": {0: "batch", 2: "total_sequence"} for slot in slots},
    }

    def sample(sentences: list[str], new: int) -> Sample:
        """The last `new` tokens, with the cache that the tokens before them leave."""
        batch = tokenizer(sentences, padding=True, return_tensors="pt")
        tokens, mask = batch["input_ids"], batch["attention_mask"]
        positions = (mask.cumsum(1) - 1).clamp(min=0)
        with torch.no_grad():
            start = model(
                tokens[:, :-new], attention_mask=mask[:, :-new], position_ids=positions[:, :-new]
            )
        tensors = [tokens[:, -new:], mask, positions[:, -new:], *_flatten(start.past_key_values)]
        return {name: tensor.contiguous() for name, tensor in zip(inputs, tensors, strict=True)}

    samples = [sample(SENTENCES[0], new=3), sample(SENTENCES[1], new=1)]
    return Recipe(CachedDecoder(model), inputs, outputs, samples)


def _whisper_encoder() -> Recipe:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny")
    return Recipe(
        Fields(model.encoder, ["last_hidden_state"]),
        {"input_features": BATCH},
        {"last_hidden_state": BATCH},
        _noise("input_features", (model.config.num_mel_bins, WHISPER_FRAMES)),
    )


RECIPES: dict[str, Callable[[], Recipe]] = {
    "resnet18": lambda: _timm_classifier("resnet18.a1_in1k"),
    "resnet50": lambda: _transformers_image_classifier("microsoft/resnet-50"),
    "mobilenetv2": lambda: _image_classifier(
        Plain(_untrained(torchvision.models.mobilenet_v2, IMAGE_SHAPE))
    ),
    "distilbert-sst2": lambda: _text_classifier(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english", BERT_INPUTS[:2]
    ),
    "vit": lambda: _transformers_image_classifier("google/vit-base-patch16-224"),
    "distilgpt2": _distilgpt2,
    "whisper-encoder": _whisper_encoder,
    "efficientnet": lambda: _timm_classifier("efficientnet_b0.ra_in1k"),
    "convnext": lambda: _timm_classifier("convnext_tiny.fb_in1k"),
    "swin": lambda: _timm_classifier("swin_tiny_patch4_window7_224.ms_in1k"),
    "densenet": lambda: _timm_classifier("densenet121.ra_in1k"),
    "resnext": lambda: _timm_classifier("resnext50_32x4d.a1h_in1k"),
    "dinov2": lambda: _pretrained_picture_model(
        transformers.AutoModel.from_pretrained("facebook/dinov2-small"), 224, ["pooler_output"]
    ),
    "detr": lambda: _pretrained_picture_model(
        transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50"),
        480,
        ["logits", "pred_boxes"],
    ),
    "yolo": _yolo,
    "deeplab": lambda: _segmenter(
        partial(
            torchvision.models.segmentation.deeplabv3_mobilenet_v3_large, weights_backbone=None
        ),
        "out",
    ),
    "segformer": lambda: _segmenter(_segformer, "logits"),
    "faster-rcnn": _faster_rcnn,
    "wav2vec2": _wav2vec2,
    "embedder": _sentence_embedder,
    "reranker": lambda: _text_classifier("cross-encoder/ms-marco-MiniLM-L6-v2", BERT_INPUTS),
}
