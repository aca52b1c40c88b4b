"""What a model's outputs mean: when two runs agree, and how well one does against the labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import stats

from peers.tensors import Array, Tensors

# One entry for each sample.
Outputs = Sequence[Tensors]

BOOTSTRAP_ROUNDS = 500


@dataclass(frozen=True)
class Metric:
    """In points, of 100. The standard error is that of the drop, over paired samples."""

    reference: float
    value: float
    standard_error: float

    @property
    def drop(self) -> float:
        return self.reference - self.value


class Task(Protocol):
    def agreement(self, reference: Outputs, found: Outputs) -> float:
        """From 0 to 1."""

    def metric(self, reference: Outputs, found: Outputs, labels: Array, /) -> Metric | None:
        """`labels` may go on beyond the samples given."""


def sqnr_db(reference: Outputs, found: Outputs) -> dict[str, float]:
    """For each output, the power of all samples over the power of their errors."""
    result = {}
    for name in reference[0]:
        power = noise = 0.0
        for wanted, got in zip(reference, found, strict=True):
            if wanted[name].shape != got[name].shape:
                raise ValueError(f"{name} has shape {got[name].shape}, not {wanted[name].shape}")
            exact = wanted[name].astype(np.float64)
            power += np.square(exact).sum()
            noise += np.square(got[name] - exact).sum()
        if not math.isfinite(noise):
            result[name] = -math.inf
        else:
            result[name] = 10 * math.log10(power / noise) if noise else math.inf
    return result


@dataclass(frozen=True)
class Classification:
    """Agreement is the same top class, and the metric is top-1 accuracy."""

    output: str

    def _classes(self, outputs: Outputs) -> Array:
        return np.array([sample[self.output].argmax() for sample in outputs])

    def agreement(self, reference: Outputs, found: Outputs) -> float:
        return float(np.mean(self._classes(reference) == self._classes(found)))

    def metric(self, reference: Outputs, found: Outputs, labels: Array) -> Metric:
        before, after = (
            100.0 * (self._classes(outputs) == labels[: len(outputs)])
            for outputs in (reference, found)
        )
        return Metric(float(before.mean()), float(after.mean()), float(stats.sem(before - after)))


@dataclass(frozen=True)
class Similarity:
    """Sentence embeddings, in pairs: the mean over the tokens, compared by their cosine.

    Agreement is the same nearest neighbour among the distinct sentences. The metric is Spearman's
    correlation of the pairs' cosines with their labels.
    """

    output: str

    def _embeddings(self, outputs: Outputs) -> Array:
        means = np.array([sample[self.output][0].mean(0, np.float64) for sample in outputs])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))

    def agreement(self, reference: Outputs, found: Outputs) -> float:
        _, distinct = np.unique(self._embeddings(reference), axis=0, return_index=True)

        def neighbours(outputs: Outputs) -> Array:
            embeddings = self._embeddings(outputs)[distinct]
            cosines = embeddings @ embeddings.T
            np.fill_diagonal(cosines, -np.inf)
            return np.asarray(cosines.argmax(1))

        return float(np.mean(neighbours(reference) == neighbours(found)))

    def metric(self, reference: Outputs, found: Outputs, labels: Array) -> Metric:
        pairs = len(reference) // 2
        before, after = (
            (embeddings[0::2] * embeddings[1::2]).sum(1)
            for embeddings in (self._embeddings(it[: 2 * pairs]) for it in (reference, found))
        )

        def points(cosines: Array, chosen: Array) -> float:
            return 100 * float(stats.spearmanr(cosines[chosen], labels[chosen]).statistic)

        draws = np.random.default_rng(0).integers(pairs, size=(BOOTSTRAP_ROUNDS, pairs))
        drops = [points(before, draw) - points(after, draw) for draw in draws]
        every = np.arange(pairs)
        return Metric(points(before, every), points(after, every), float(np.std(drops, ddof=1)))


@dataclass(frozen=True)
class Detection:
    """Marks anchors, pixels or frames. Agreement is those that both mark over those either does."""

    marks: Callable[[Tensors], Array]

    def agreement(self, reference: Outputs, found: Outputs) -> float:
        before, after = (
            np.concatenate([self.marks(sample).ravel() for sample in outputs])
            for outputs in (reference, found)
        )
        either = np.count_nonzero(before | after)
        return float(np.count_nonzero(before & after) / either) if either else 1.0

    def metric(self, _reference: Outputs, _found: Outputs, _labels: Array, /) -> None:
        """These samples have no labels."""
