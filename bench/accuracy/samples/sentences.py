"""Tokenized sentences, one to a sample and so without padding."""

from collections.abc import Iterable, Iterator, Sequence

from accuracy.samples.sample_set import SampleSet, Sources, shuffled, split
from peers.tensors import Tensors


def _tokenized(repository: str, names: Sequence[str], texts: Iterable[str]) -> Iterator[Tensors]:
    # It takes seconds to import, and nothing else in the comparison needs it.
    import transformers  # noqa: PLC0415

    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    for text in texts:
        tokens = tokenizer([text], return_tensors="np", return_token_type_ids=True)
        yield {name: tokens[name] for name in names}


def sst2(sources: Sources) -> SampleSet:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    names = ("input_ids", "attention_mask")
    calibration = sources.table("sst2_train_calib.tsv")
    evaluation = shuffled(sources.table("sst2_dev.tsv"))
    return SampleSet(
        _tokenized(repository, names, (row["sentence"] for row in calibration)),
        _tokenized(repository, names, (row["sentence"] for row in evaluation)),
        [int(row["label"]) for row in evaluation],
    )


def stsb(sources: Sources) -> SampleSet:
    """Samples 2n and 2n + 1 are a pair, and label n is its similarity."""
    repository = "Xenova/all-MiniLM-L6-v2"
    names = ("input_ids", "attention_mask", "token_type_ids")
    parts = split(sources.table("stsb_dev.tsv"))
    calibration, evaluation = (
        [row[column] for row in rows for column in ("sentence1", "sentence2")] for rows in parts
    )
    # A sentence can occur in several pairs.
    unseen = shuffled(sorted(set(calibration) - set(evaluation)))
    return SampleSet(
        _tokenized(repository, names, unseen),
        _tokenized(repository, names, evaluation),
        [float(row["score"]) for row in parts[1]],
    )
