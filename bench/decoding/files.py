"""Makes the models that are compared, each as its users would, and keeps them in one folder."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import huggingface_hub
import numpy as np
import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from transformers import AutoTokenizer

import ingot
from peers.tensors import Array

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRANSLATORS = {"Whisper-tiny": "openai/whisper-tiny", "T5-small": "google-t5/t5-small"}
SAMPLE_TOKENS = 256


def run_module(*words: str | Path, prefix: str = sys.prefix) -> None:
    subprocess.run([Path(prefix) / "bin/python", "-m", *words], check=True, stdout=sys.stderr)


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """Only Ingot's own files are made anew each time."""
        path = self._folder / name
        if not path.exists() or path.suffix == ".ingot":
            make(path)
        return path

    def exported(self, repository: str, *flags: str) -> Path:
        command = ("optimum.commands.optimum_cli", "export", "onnx", "--model", repository)
        name = "-".join([Path(repository).name, *flags[-1:]])
        return self.kept(name, lambda path: run_module(*command, *flags, path))

    def optimized(self, name: str, model: Path) -> Path:
        return self.kept(f"{name}.ingot", lambda path: ingot.optimize(model, path))

    def builder_int4(self) -> Path:
        command = ("onnxruntime_genai.models.builder", "-m", SMOL, "-p", "int4", "-e", "cpu")
        cache = huggingface_hub.constants.HF_HUB_CACHE
        options = ("-c", cache, "--extra_options", "hf_token=false")
        # It needs the newer transformers of the environment below this one.
        folder = self.kept(
            "builder",
            lambda path: run_module(*command, "-o", path, *options, prefix=sys.base_prefix),
        )
        return folder / "model.onnx"

    def texts(self) -> tuple[Array, Array]:
        """Eight pages of Python's help to calibrate on, and the others."""
        tokenizer = AutoTokenizer.from_pretrained(SMOL)
        pages = [
            tokenizer.encode(" ".join(text.split()), verbose=False) for text in topics.values()
        ]
        ids = np.array([page[:SAMPLE_TOKENS] for page in pages if len(page) >= SAMPLE_TOKENS])
        is_calibration = np.arange(len(ids)) % (len(ids) // 8 + 1) == 0
        return ids[is_calibration], ids[~is_calibration]

    def help_sentences(self) -> list[str]:
        """Sentences of Python's help to calibrate on."""
        sentences = " ".join(" ".join(topics.values()).split()).split(". ")
        return [it for it in sentences if len(it) in range(40, 200)][::16][:128]

    def ingot_int4(self) -> tuple[Path, float]:
        """The file, and the seconds that it took to make."""
        original, samples = self.exported(SMOL) / "model.onnx", self.texts()[0]
        start = time.perf_counter()
        path = self.kept(
            "int4.ingot", lambda it: ingot.quantize(original, it, samples, weights_only="int4")
        )
        return path, time.perf_counter() - start

    def peer_int8(self, name: str, model: Path) -> Path:
        return self.kept(
            f"{name}-int8.onnx",
            lambda path: quantize_dynamic(
                model, path, weight_type=QuantType.QInt8, extra_options={"EnableSubgraph": True}
            ),
        )

    def ingot_int8(self, name: str, model: Path) -> Path:
        return self.kept(
            f"{name}-int8.ingot", lambda path: ingot.quantize(model, path, weights_only="int8")
        )

    def minilm_forms(self) -> dict[str, Path]:
        repository = "sentence-transformers/all-MiniLM-L6-v2"
        flags = ("--library-name", "transformers", "--task", "feature-extraction", "--optimize")
        forms = {it: self.exported(repository, *flags, it) / "model.onnx" for it in ("O2", "O3")}
        plain = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")

        def write(quantizer: Any, path: Path) -> None:
            quantizer.process()
            quantizer.model.save_model_to_file(str(path))

        quantizers = {
            "q4": MatMulNBitsQuantizer(onnx.load(plain), block_size=32, is_symmetric=True),
            "bnb4": MatMulBnb4Quantizer(onnx.load(plain), MatMulBnb4Quantizer.NF4, 64),
        }
        for name, quantizer in quantizers.items():
            forms[name] = self.kept(f"minilm-{name}.onnx", partial(write, quantizer))
        return forms
