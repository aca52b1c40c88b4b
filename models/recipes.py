"""The benchmark models as PyTorch modules, each with its interface and two sample inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

Axes = dict[int, str]
Sample = dict[str, Tensor]

BATCH: Axes = {0: "batch"}
TOKENS: Axes = {0: "batch", 1: "sequence"}

IMAGE_SHAPE = (3, 224, 224)
STATISTICS_BATCH = 8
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


class OneOutput(nn.Module):
    """Calls a model with positional tensors, and keeps one field of a transformers result."""

    def __init__(self, model: nn.Module, field: str | None = None) -> None:
        super().__init__()
        self.model = model
        self.field = field

    def forward(self, *inputs: Tensor) -> tuple[Tensor]:
        result = self.model(*inputs)
        return (result if self.field is None else result[self.field],)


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
    return _image_classifier(OneOutput(model, "logits"))


def tokenized_sentences(repository: str, names: Sequence[str]) -> list[Sample]:
    """Two batches that differ in size and length, with the tokenizer's outputs of these names."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    batches = [tokenizer(sentences, padding=True, return_tensors="pt") for sentences in SENTENCES]
    return [{name: batch[name] for name in names} for batch in batches]


def _resnet18() -> Recipe:
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True)
    return _image_classifier(OneOutput(model))


def _mobilenetv2() -> Recipe:
    """Seeded random weights: a model to time, with no accuracy to measure."""
    torch.manual_seed(0)
    model = torchvision.models.mobilenet_v2()
    # With the initial statistics the activations shrink to nothing, layer by layer. One batch in
    # training mode replaces them with measured ones.
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.randn(STATISTICS_BATCH, *IMAGE_SHAPE))
    return _image_classifier(OneOutput(model))


def _distilbert_sst2() -> Recipe:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(repository)
    inputs = {"input_ids": TOKENS, "attention_mask": TOKENS}
    samples = tokenized_sentences(repository, list(inputs))
    return Recipe(OneOutput(model, "logits"), inputs, {"logits": BATCH}, samples)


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
        OneOutput(model.encoder, "last_hidden_state"),
        {"input_features": BATCH},
        {"last_hidden_state": BATCH},
        _noise("input_features", (model.config.num_mel_bins, WHISPER_FRAMES)),
    )


RECIPES: dict[str, Callable[[], Recipe]] = {
    "resnet18": _resnet18,
    "resnet50": lambda: _transformers_image_classifier("microsoft/resnet-50"),
    "mobilenetv2": _mobilenetv2,
    "distilbert-sst2": _distilbert_sst2,
    "vit": lambda: _transformers_image_classifier("google/vit-base-patch16-224"),
    "distilgpt2": _distilgpt2,
    "whisper-encoder": _whisper_encoder,
}
