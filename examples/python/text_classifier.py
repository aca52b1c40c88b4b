"""Exports a Hugging Face text classifier to ONNX, quantizes it, checks it, and runs it.

    pip install torch transformers onnxscript
    python examples/python/text_classifier.py \\
        distilbert/distilbert-base-uncased-finetuned-sst-2-english sentences.txt classifier

sentences.txt holds about 200 typical inputs, one on each line. They need no labels.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import ingot

name, text_file, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
sentences = text_file.read_text(encoding="utf-8").splitlines()
folder.mkdir(exist_ok=True)
original, int8 = folder / "model.onnx", folder / "int8.ingot"

tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModelForSequenceClassification.from_pretrained(name).eval()

# The exporter fixes an axis of size 1, so the example has two sentences.
example = dict(tokenizer(sentences[:2], padding=True, truncation=True, return_tensors="pt"))
axes = {input_name: {0: "batch", 1: "tokens"} for input_name in example}
torch.onnx.export(
    model, (), original, kwargs=example, dynamic_shapes=axes, output_names=["logits"], verbose=False
)


def feeds(texts: list[str]) -> Iterator[dict[str, Any]]:
    """One sentence at a time, so that no padding is calibrated on."""
    return (dict(tokenizer(text, truncation=True, return_tensors="np")) for text in texts)


result = ingot.quantize(original, int8, feeds(sentences[0::2]))
print(f"{result.before.bytes:,} bytes became {result.after.bytes:,}")

verdict = ingot.verify(original, int8, feeds(sentences[1::2]))
fidelity = verdict.outputs[0]
print(f"on other sentences: {fidelity.sqnr_db:.1f} dB, {fidelity.top1_agreement:.1%} agreement")
if not verdict:
    sys.exit(f"the int8 model differs too much: {fidelity.failures}")

session = ingot.Session(int8)
for sentence, feed in zip(sentences[:3], feeds(sentences), strict=False):
    (logits,) = session.run(["logits"], feed)
    print(f"{model.config.id2label[logits.argmax()]}: {sentence}")
