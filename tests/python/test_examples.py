"""The scripts in examples/python, run as their first lines say."""

import re
from pydoc_data.topics import topics

TINY_CLASSIFIER = """
import torch, transformers
words = "[PAD] [UNK] [CLS] [SEP] [MASK] a dull fine film story very".split()
transformers.DistilBertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained("tiny")
torch.manual_seed(0)
config = transformers.DistilBertConfig(
    vocab_size=len(words), dim=64, hidden_dim=128, n_heads=2, n_layers=1
)
config.id2label = {0: "NO", 1: "YES"}
model = transformers.DistilBertForSequenceClassification(config)
# Random weights would leave every sentence on the edge between the classes.
model.classifier.bias.data[1] = 0.1
model.save_pretrained("tiny")
"""


def test_quantize_and_run(python, root, fashion):
    printed = python(root / "examples/python/quantize_and_run.py", fashion, "int8.ingot").stdout
    first_labels = (fashion / "labels.txt").read_text().split()[:3]
    assert f"classes [{' '.join(first_labels)}]" in printed


def test_own_metric(python, root, fashion):
    printed = python(root / "examples/python/own_metric.py", fashion, "careful.ingot").stdout
    original, quantized = map(float, re.findall(r"-\d\.\d+", printed))
    assert quantized >= original - 0.0051


def test_text_classifier(models_python, root, tmp_path):
    sentences = [
        f"a {'very ' * count}{quality} {thing}"
        for count in range(4)
        for quality in ("dull", "fine")
        for thing in ("film", "story")
    ]
    (tmp_path / "sentences.txt").write_text("\n".join(sentences))
    # One process does both, since importing the libraries takes most of the time.
    example = root / "examples/python/text_classifier.py"
    code = f"{TINY_CLASSIFIER}\nimport runpy\nrunpy.run_path('{example}')"
    printed = models_python("-c", code, "tiny", "sentences.txt", "out").stdout
    assert "100.0% agreement" in printed
    assert "YES: a dull film" in printed
    assert (tmp_path / "out/int8.ingot").exists()


def test_generate_text(optimum_python, root, tmp_path):
    """On the real model, whose answer shows that it still speaks."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    optimum_python("-m", "optimum.commands.optimum_cli", "export", "onnx", "--model", name, "smol")
    (tmp_path / "sample.txt").write_text(" ".join(" ".join(topics.values()).split()[:1200]))
    example = root / "examples/python/generate_text.py"
    printed = optimum_python(example, "smol", "sample.txt", "What is the capital of France?").stdout
    assert "Paris" in printed
    assert (tmp_path / "smol/int4.ingot").stat().st_size < 105e6
