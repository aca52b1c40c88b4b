"""Streams of synthetic speech with pauses and noise, cut into the frames that Silero VAD takes."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

from accuracy.samples.sample_set import SEED, SampleSet, Sources, split_for_generating
from peers.tensors import Array, Tensors

RATE = 16000
# A frame is 512 new samples after the last 64 of the frame before.
HOP = 512
FRAME = 576
STATE_SHAPE = (2, 1, 128)
CALIBRATION_FRAMES = 1000
EVALUATION_FRAMES = 2000
VOICES = ("en-us", "en-us+f3", "en-gb+m3", "en-gb+f2", "en-us+m7", "en-gb+f4")


def _spoken(sentence: str, rng: np.random.Generator) -> Array:
    """With a peak of 1."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "speech.wav"
        voice = ["-v", str(rng.choice(VOICES)), "-s", str(rng.integers(140, 200))]
        subprocess.run(["espeak-ng", *voice, "-w", file], input=sentence, text=True, check=True)
        rate, wave = wavfile.read(file)
    resampled: Array = signal.resample_poly(wave.astype(np.float64), RATE, rate)
    resampled /= np.abs(resampled).max()
    return resampled


def utterance(sentence: str, rng: np.random.Generator) -> Array:
    """A pause and a sentence, at a level of their own and over a noise of their own."""
    pause = np.zeros(int(rng.uniform(0.3, 2) * RATE))
    wave = np.concatenate([pause, rng.uniform(0.1, 0.8) * _spoken(sentence, rng)])
    noise: Array = signal.lfilter([1], [1, -rng.uniform(0, 0.95)], rng.normal(size=len(wave)))
    noise *= 10 ** rng.uniform(-3.3, -1.8) / noise.std()
    return np.asarray(wave + noise, np.float32)


def _frames(sentences: list[str], count: int, seed: int) -> Iterator[Tensors]:
    rng = np.random.default_rng(seed)
    unspoken = iter(sentences)
    audio: Array = np.zeros(FRAME - HOP, np.float32)
    for index in range(count):
        if len(audio) < FRAME:
            audio = np.concatenate([audio, utterance(next(unspoken), rng)])
        start = {"state": np.zeros(STATE_SHAPE, np.float32)} if index == 0 else {}
        yield {"input": audio[np.newaxis, :FRAME], **start}
        audio = audio[HOP:]


def speech(sources: Sources) -> SampleSet:
    """Two streams. Only the first frame of each has a state."""
    calibration, evaluation = split_for_generating(sources.sentences())
    return SampleSet(
        _frames(calibration, CALIBRATION_FRAMES, SEED),
        _frames(evaluation, EVALUATION_FRAMES, SEED + 1),
    )
