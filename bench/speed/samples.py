"""Samples for the models that are only timed: some to calibrate on, and others to time."""

import json
import subprocess
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from PIL import ImageOps

from accuracy.samples import speech
from accuracy.samples.photos import IMAGENET_MEAN, IMAGENET_STD, ImageInput, open_photo
from accuracy.samples.sample_set import SEED, SampleSet, Sources, shuffled
from peers.tensors import Array, Tensors
from speed import cases

Item = TypeVar("Item")

PHOTOS = 32
# Each of these samples has hundreds of rows.
RECORDINGS = 8
BATCHES = 4
MOST_WORDS = 7
SENTENCES_IN_BATCH = 32
SPEECH_SECONDS = 5


def _set_of(make: Callable[[Item], Tensors], items: Sequence[Item], count: int) -> SampleSet:
    return SampleSet(
        map(make, items[:count]), map(make, items[count : count + cases.TIMED_SAMPLES])
    )


def photos(side: int, sources: Sources) -> SampleSet:
    image = ImageInput("image", IMAGENET_MEAN, IMAGENET_STD)
    return _set_of(
        lambda file: image.tensors(ImageOps.fit(open_photo(file), (side, side))),
        shuffled(sources.photos()),
        PHOTOS,
    )


def recordings(repository: str, name: str, sources: Sources) -> SampleSet:
    """Spoken sentences, as the model's feature extractor gives them."""
    import transformers  # noqa: PLC0415 - it takes seconds to import

    extract = transformers.AutoFeatureExtractor.from_pretrained(repository)
    rng = np.random.default_rng(SEED)

    def features(sentence: str) -> Tensors:
        wave = np.resize(speech.utterance(sentence, rng), SPEECH_SECONDS * speech.RATE)
        return {name: extract(wave, sampling_rate=speech.RATE, return_tensors="np")[name]}

    return _set_of(features, shuffled(sources.sentences()), RECORDINGS)


def padded_batches(repository: str, columns: Iterable[str], sources: Sources) -> SampleSet:
    """Sentences, or pairs of them, in random order and padded to the longest of each batch."""
    import transformers  # noqa: PLC0415

    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    rows = shuffled(sources.table("stsb_dev.tsv"))

    def batch(first: int) -> Tensors:
        texts = ([row[it] for row in rows[first : first + SENTENCES_IN_BATCH]] for it in columns)
        tokens = tokenizer(*texts, padding=True, return_tensors="np", return_token_type_ids=True)
        return {name: tokens[name] for name in ("input_ids", "attention_mask", "token_type_ids")}

    return _set_of(batch, range(0, len(rows), SENTENCES_IN_BATCH), BATCHES)


def phonemes(sources: Sources) -> SampleSet:
    """Sentences for a Piper voice, which is to add no noise."""
    codes = json.loads(sources.model.with_suffix(".onnx.json").read_bytes())["phoneme_id_map"]

    def spelled(sentence: str) -> Tensors:
        command = ["espeak-ng", "-q", "--ipa"]
        sounds = subprocess.check_output(command, input=sentence, encoding="utf-8").strip()
        marks = "^_" + "".join(f"{sound}_" for sound in sounds if sound in codes) + "$"
        ids: Array = np.array([[codes[mark][0] for mark in marks]])
        scales = np.array([0, 1, 0], np.float32)
        return {"input": ids, "input_lengths": np.array([ids.size]), "scales": scales}

    short = [sentence for sentence in sources.sentences() if len(sentence.split()) <= MOST_WORDS]
    return _set_of(spelled, shuffled(short), RECORDINGS)


def make_samples(wanted: cases.OwnSamples, sources: Sources) -> SampleSet:
    match wanted:
        case cases.Photos(side):
            return photos(side, sources)
        case cases.Recordings(repository, name):
            return recordings(repository, name, sources)
        case cases.PaddedBatches(repository, columns):
            return padded_batches(repository, columns, sources)
        case cases.Phonemes():
            return phonemes(sources)
