"""Quantizes a language model to four bits, checks it, and lets it answer a question.

    pip install optimum-onnx onnxruntime
    optimum-cli export onnx --model HuggingFaceTB/SmolLM2-135M-Instruct smol
    python examples/python/generate_text.py smol sample.txt "Why is the sky blue?"

sample.txt holds about 3,000 words of the kind that the model will see.
"""

import sys
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

import ingot

SAMPLES = 8
MOST_SAMPLE_TOKENS = 256
MOST_NEW_TOKENS = 100

folder, text_file, question = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
original, int4 = folder / "model.onnx", folder / "int4.ingot"
tokenizer = AutoTokenizer.from_pretrained(folder)

if not int4.exists():
    ids = tokenizer.encode(text_file.read_text(encoding="utf-8"), verbose=False)
    length = min(len(ids) // (2 * SAMPLES), MOST_SAMPLE_TOKENS)
    texts = np.reshape(ids[: 2 * SAMPLES * length], (2 * SAMPLES, length))
    result = ingot.quantize(original, int4, texts[0::2], weights_only="int4")
    print(f"{result.before.bytes:,} bytes became {result.after.bytes:,}")
    verdict = ingot.verify(original, int4, texts[1::2])
    print(f"KL divergence on other text: {verdict.outputs[0].figures.kl_divergence:.2f}")
    if not verdict:
        int4.unlink()
        sys.exit(f"the int4 model differs too much: {verdict.outputs[0].failures}")

stream = ingot.Session(int4).stream()
chat = [{"role": "user", "content": question}]
new = tokenizer.encode(
    tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
)
past = 0
answer: list[int] = []
while len(answer) < MOST_NEW_TOKENS and tokenizer.eos_token_id not in answer:
    feed = {
        "input_ids": [new],
        "attention_mask": np.ones((1, past + len(new)), np.int64),
        "position_ids": np.arange(past, past + len(new))[None],
    }
    (logits,) = stream.run(["logits"], feed)
    past += len(new)
    new = [int(logits[0, -1].argmax())]
    answer += new
print(tokenizer.decode(answer, skip_special_tokens=True))
