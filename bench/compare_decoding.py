"""Times decoders in Ingot, ONNX Runtime and llama.cpp. docs/language-models.md has the method."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from scipy.special import log_softmax

import ingot
from accuracy.markdown import Row, replace_block, section
from decoding import loops
from decoding.files import SMOL, TRANSLATORS, Files
from peers import host
from peers.tensors import Array, Tensors

ROOT = Path(__file__).resolve().parent.parent
SHORT, LONG = 16, 1000
PEER, LLAMA, STREAM, RUN = "ONNX Runtime", "llama.cpp", "Ingot, stream", "Ingot, plain run"


def log_probabilities(session: Any, ids: Array) -> Array:
    feed = loops.token_feed(session, ids[None], 0, {}) | loops.empty_caches(session)
    result: Array = log_softmax(session.run(["logits"], feed)[0][0], axis=-1)
    return result


def fidelity_rows(files: Files, sessions: dict[str, tuple[Any, Path]]) -> list[Row]:
    original = loops.peer_session(files.exported(SMOL) / "model.onnx", 0)
    figures: dict[str, list[tuple[float, float]]] = {name: [] for name in sessions}
    for ids in files.texts()[1]:
        exact = log_probabilities(original, ids)
        for name, (session, _) in sessions.items():
            found = log_probabilities(session, ids)
            divergence = (np.exp(exact) * (exact - found)).sum(-1).mean()
            figures[name].append((divergence, np.mean(exact.argmax(-1) == found.argmax(-1))))
    rows: list[Row] = []
    for name, (_, path) in sessions.items():
        size = sum(it.stat().st_size for it in path.parent.glob(f"{path.name}*"))
        divergence, agreement = np.mean(figures[name], axis=0)
        rows.append([name, f"{size / 1e6:.0f}", f"{divergence:.3f}", f"{agreement:.1%}"])
    return rows


def language_model(files: Files, arguments: argparse.Namespace) -> str:
    builder = files.builder_int4()
    int4, seconds = files.ingot_int4()
    converted = files.optimized("builder", builder)
    rows: list[Row] = []
    for threads in arguments.threads:
        own = ingot.Session(int4, threads=threads)
        runners = {
            PEER: (loops.peer_session(builder, threads), loops.fed_back),
            STREAM: (own, loops.streamed),
            RUN: (own, loops.fed_back),
            f"{RUN}, the builder's file": (
                ingot.Session(converted, threads=threads),
                loops.fed_back,
            ),
        }
        times = {}
        for prompt in (SHORT, LONG):
            contenders = {
                name: partial(loops.decode, *it, prompt, {}) for name, it in runners.items()
            }
            if arguments.llama:
                program, model = arguments.llama
                contenders[LLAMA] = partial(loops.llama_cpp, program, model, threads, prompt)
            times[prompt] = loops.in_turn(contenders, arguments.rounds)
        for name, long in times[LONG].items():
            speeds = [f"{1 / it.step:.0f}" for it in (times[SHORT][name], long)]
            rows.append([name, str(threads), *speeds, f"{long.prompt:.2f}"])
    columns = ["threads", "tokens/s, short", "tokens/s at 1,000", "prompt of 1,000, s"]
    sessions = {
        "ONNX Runtime's builder": (loops.peer_session(builder, 0), builder),
        f"Ingot, made in {seconds:.0f} s": (ingot.Session(int4), int4),
    }
    return section(f"SmolLM2-135M in four bits ({host.describe()})", ["runtime"], columns, rows) + (
        section("Its files", ["file"], ["MB", "KL", "agreement"], fidelity_rows(files, sessions))
    )


def encoded(session: Any) -> Tensors:
    """What an encoder gives: for Whisper always 1,500 frames, and for T5 here 64 tokens."""
    shapes = {it.name: it.shape for it in session.get_inputs()}
    length = 64 if "encoder_attention_mask" in shapes else 1500
    size = (1, length, shapes["encoder_hidden_states"][2])
    return {
        "encoder_hidden_states": np.random.default_rng(0).standard_normal(size, np.float32) / 4,
        "encoder_attention_mask": np.ones((1, length), np.int64),
    }


def translators(files: Files, arguments: argparse.Namespace) -> str:
    rows: list[Row] = []
    for name, repository in TRANSLATORS.items():
        model = files.exported(repository) / "decoder_model_merged.onnx"
        pairs = {
            "fp32": (model, files.optimized(name, model)),
            "int8": (files.peer_int8(name, model), files.ingot_int8(name, model)),
        }
        for precision, (theirs, ours) in pairs.items():
            for threads in arguments.threads:
                own = ingot.Session(ours, threads=threads)
                runners = {
                    PEER: (loops.peer_session(theirs, threads), loops.fed_back),
                    STREAM: (own, loops.streamed),
                    RUN: (own, loops.fed_back),
                }
                times = loops.in_turn(
                    {
                        key: partial(loops.decode, *it, 1, encoded(own))
                        for key, it in runners.items()
                    },
                    arguments.rounds,
                )
                speeds = [f"{1 / it.step:.0f}" for it in times.values()]
                rows.append([name, precision, str(threads), *speeds])
    columns = ["threads", PEER, STREAM, RUN]
    return section("Decoders of encoder-decoders, tokens/s", ["model", "precision"], columns, rows)


def peers_files(files: Files, arguments: argparse.Namespace) -> str:
    random = np.random.default_rng(0)
    ids = random.integers(1000, 20000, (1, 128))
    text: Tensors = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    cases = {f"MiniLM {name}": (path, text) for name, path in files.minilm_forms().items()}
    kokoro = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx")
    speech: Tensors = {
        "input_ids": random.integers(16, 150, (1, 40)),
        "style": random.standard_normal((1, 256), np.float32) / 10,
        "speed": np.ones(1, np.float32),
    }
    cases["Kokoro, quantized"] = (Path(kokoro), speech)
    rows: list[Row] = []
    for name, (path, feed) in cases.items():
        ratios = []
        for threads in arguments.threads:
            both = {
                PEER: loops.peer_session(path, threads),
                RUN: ingot.Session(path, threads=threads),
            }
            contenders = {
                key: partial(loops.repeated, partial(session.run, None, feed), 3)
                for key, session in both.items()
            }
            times = loops.in_turn(contenders, arguments.rounds)
            ratios.append(f"{times[PEER].step / times[RUN].step:.2f}")
        theirs, ours = (session.run(None, feed)[0] for session in both.values())
        sqnr = "other length"
        if theirs.shape == ours.shape:
            sqnr = f"{10 * np.log10(np.sum(theirs**2) / np.sum((theirs - ours) ** 2)):.0f} dB"
        rows.append([name, *ratios, sqnr])
    columns = [*(f"its time over Ingot's, threads: {n}" for n in arguments.threads), "SQNR"]
    return section("ONNX Runtime's own files", ["file"], columns, rows)


PARTS = {"language-model": language_model, "translators": translators, "files": peers_files}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2], metavar="N")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--llama", nargs=2, type=Path, metavar=("LLAMA_BENCH", "Q4_0.gguf"))
    parser.add_argument("--work", type=Path, default=ROOT / "build/decoding", help="keeps models")
    parser.add_argument("--docs", action="store_true", help="also update docs/language-models.md")
    arguments = parser.parse_args()
    for part in arguments.parts:
        text = PARTS[part](Files(arguments.work), arguments)
        print(text, flush=True)
        if arguments.docs:
            replace_block(ROOT / "docs/language-models.md", part, text)


if __name__ == "__main__":
    main()
