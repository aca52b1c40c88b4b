"""Exports the benchmark models from Hugging Face, each with two sets of test data.

NAME comes from PyTorch's TorchScript exporter and NAME-dynamo from its dynamo exporter.
minilm and piper are ONNX files, taken as published.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import torch

from recipes import BERT_INPUTS, RECIPES, Recipe, Sample, tokenized_sentences
from reference_data import write_test_data

DYNAMO_SUFFIX = "-dynamo"
# Its sizes depend on its data, which the dynamo exporter cannot trace.
TORCHSCRIPT_ONLY = {"faster-rcnn"}

# The first with LayerNormalization. The dynamo exporter keeps its own default.
TORCHSCRIPT_OPSET = 17
# Of an output's largest magnitude: above float32 rounding, far below a wrongly traced graph.
TOLERANCE = 1e-3


def export(recipe: Recipe, path: Path, *, dynamo: bool) -> None:
    options: dict[str, object]
    if dynamo:
        # The outer tuple has one entry, for the module's `*inputs`.
        options = {"dynamic_shapes": (tuple(recipe.inputs.values()),), "external_data": False}
    else:
        axes = recipe.inputs | recipe.outputs
        options = {"dynamic_axes": axes, "opset_version": TORCHSCRIPT_OPSET}
    torch.onnx.export(
        recipe.module,
        tuple(recipe.samples[0].values()),
        path,
        input_names=list(recipe.inputs),
        output_names=list(recipe.outputs),
        dynamo=dynamo,
        verbose=False,
        **options,
    )


def store_samples(samples: list[Sample], folder: Path) -> None:
    feeds = [{name: tensor.numpy() for name, tensor in sample.items()} for sample in samples]
    write_test_data(folder / "model.onnx", feeds, folder)


def check_against_pytorch(recipe: Recipe, folder: Path) -> None:
    """Fails if the stored outputs are not PyTorch's, as when tracing has frozen a size."""
    for sample_index, sample in enumerate(recipe.samples):
        with torch.no_grad():
            outputs = recipe.module(*sample.values())
        for index, expected in enumerate(outputs):
            stored = onnx.load_tensor(folder / f"test_data_set_{sample_index}/output_{index}.pb")
            np.testing.assert_allclose(
                onnx.numpy_helper.to_array(stored),
                expected.numpy(),
                rtol=0,
                atol=TOLERANCE * float(expected.abs().max()),
                equal_nan=False,
                strict=True,
                err_msg=f"output {stored.name} of data set {sample_index} differs from PyTorch's",
            )


def fetch_minilm(folder: Path) -> None:
    repository = "Xenova/all-MiniLM-L6-v2"
    published = huggingface_hub.hf_hub_download(repository, "onnx/model.onnx")
    shutil.copyfile(published, folder / "model.onnx")
    store_samples(tokenized_sentences(repository, BERT_INPUTS), folder)


def fetch_piper(folder: Path) -> None:
    """Its stored inputs ask for no noise, so that the outputs can be compared."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    for suffix in ("", ".json"):
        published = huggingface_hub.hf_hub_download("rhasspy/piper-voices", voice + suffix)
        shutil.copyfile(published, folder / f"model.onnx{suffix}")
    samples = [
        {
            "input": torch.arange(length)[None] % 40,
            "input_lengths": torch.tensor([length]),
            "scales": torch.tensor([0.0, 1, 0]),
        }
        for length in (60, 25)
    ]
    store_samples(samples, folder)


PUBLISHED = {"minilm": fetch_minilm, "piper": fetch_piper}
NAMES = [
    *RECIPES,
    *(name + DYNAMO_SUFFIX for name in RECIPES if name not in TORCHSCRIPT_ONLY),
    *PUBLISHED,
]


def build(name: str, folder: Path) -> None:
    """Fills `folder` with model.onnx and its test data."""
    if name in PUBLISHED:
        PUBLISHED[name](folder)
        return
    recipe = RECIPES[name.removesuffix(DYNAMO_SUFFIX)]()
    recipe.module.eval()
    export(recipe, folder / "model.onnx", dynamo=name.endswith(DYNAMO_SUFFIX))
    store_samples(recipe.samples, folder)
    if recipe.is_comparable:
        check_against_pytorch(recipe, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=NAMES, metavar="NAME", help=f"default: {', '.join(NAMES)}"
    )
    parser.add_argument("--cache", type=Path, default=Path(__file__).parent / "cache")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in NAMES]:
        parser.error(f"unknown model {', '.join(unknown)}: choose from {', '.join(NAMES)}")

    arguments.cache.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        folder = arguments.cache / name
        if folder.exists():
            print(f"{name}: kept; delete {folder} to export it again", flush=True)
            continue
        # A model's folder appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=arguments.cache, prefix=".") as scratch:
            draft = Path(scratch) / name
            draft.mkdir()
            build(name, draft)
            draft.rename(folder)
        print(f"{name}: wrote {folder}", flush=True)


if __name__ == "__main__":
    main()
