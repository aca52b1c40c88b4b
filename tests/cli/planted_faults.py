"""An output of each kind, and faults to plant in what it is computed from."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from small_models import floats, node

ROWS = 64


@dataclass
class Case:
    """`nodes` make the outputs from x. Each fault changes a copy of x in place."""

    kind: str
    x: np.ndarray
    outputs: list
    faults: dict[str, Callable]
    nodes: list = field(default_factory=list)
    constants: dict = field(default_factory=dict)


def put(place, value):
    """A fault that sets part of x to a value, or to a function of that part."""

    def fault(x):
        x[place] = value(x[place]) if callable(value) else value

    return fault


def scaled(place, factor):
    return put(place, lambda part: part * factor)


def noisy(size, place=...):
    return put(place, lambda part: part + size * floats(*part.shape, seed=99))


def rolled(axis, place=...):
    return put(place, lambda part: np.roll(part, 1, axis))


def plain(kind, name, x, **faults):
    return Case(kind, np.float32(x), [name], faults, [node("Identity", "x", name)])


def class_scores(*shape, axis=-1):
    """Logits of which one leads by far."""
    scores = floats(*shape)
    return scores + 5 * (scores == scores.max(axis, keepdims=True))


def pixel_scores():
    scores = floats(8, 5, 16, 16)
    classes = np.arange(16) // 4 * np.ones((16, 1), int)
    classes[:3, :3] = 4
    return scores + 8 * (classes == np.arange(5)[:, None, None])


def anchors():
    """[picture, 4 + class, anchor], with three objects in each picture, on a grid of centres."""
    x = np.full((16, 7, 25), 0.01)
    x[:, 0], x[:, 1] = np.arange(25) % 5 * 120 + 60, np.arange(25) // 5 * 120 + 60
    x[:, 2:4] = 80 + 5 * floats(16, 2, 25)
    for picture in range(16):
        for label in range(3):
            x[picture, 4 + label, (picture + 8 * label) % 25] = 0.9 - 0.1 * label
    return np.float32(x)


BOX_FAULTS = {
    "dead scores": put(np.s_[:, 4:], 0),
    "halved scores": scaled(np.s_[:, 4:], 0.5),
    "a lost class": put(np.s_[:, 5], 0.01),
    "swapped classes": rolled(1, np.s_[:, 4:]),
    "shifted boxes": put(np.s_[:, 0], lambda centres: centres + 20),
    "added boxes": put(np.s_[:, 4, 24], 0.8),
}

SPLIT = [node("Split", "x parts", "centres scores_first", axis=1)]
SPLIT += [node("Transpose", "centres", "boxes", perm=[0, 2, 1])]
PARTS = {"parts": np.int64([4, 3])}


def suppressed():
    nodes = [
        *SPLIT,
        node("NonMaxSuppression", "boxes scores_first most iou least", "kept", center_point_box=1),
        node("Gather", "kept place", "places", axis=1),
        node("GatherND", "boxes places", "found"),
        node("GatherND", "scores_first kept", "scores"),
        node("Gather", "kept one", "labels", axis=1),
    ]
    constants = {"most": np.int64([9]), "iou": np.float32([0.5]), "least": np.float32([0.2])}
    constants |= {**PARTS, "place": np.int64([0, 2]), "one": np.int64(1)}
    return Case(
        "detections", anchors(), ["found", "scores", "labels"], BOX_FAULTS, nodes, constants
    )


def tones():
    time = np.arange(2048)
    pitches = 0.05 + 0.01 * np.arange(16)[:, None]
    return np.sin(pitches * time) + 0.5 * np.sin(3 * pitches * time)


CLASS_FAULTS = {
    "noise": noisy(2),
    "flattened": scaled(..., 0.6),
    "one dead sample": put(3, 0),
    "swapped samples": rolled(0, np.s_[:8]),
}

CASES = {
    "values": plain(
        "values",
        "y",
        floats(ROWS, 3) * [1, 2, 1] + [1000, 0, -500],
        noise=noisy(0.5),
        mean_alone=put(np.s_[:, 0], 1000),
        bias=put(np.s_[:, 2], lambda column: column + 1),
    ),
    "values on two scales": plain(
        "values",
        "y",
        floats(ROWS, 40) * np.repeat([1000, 0.01], 20),
        quiet_channels=noisy(0.01, np.s_[:, 20:]),
        one_channel=put(np.s_[:, 30], 0),
    ),
    "values with a loud sample": plain(
        "values",
        "y",
        floats(ROWS, 4, 8) * np.r_[1e4, np.ones(ROWS - 1)][:, None, None],
        quiet_samples=noisy(0.6, np.s_[1:]),
        one_sample=put(9, 0),
    ),
    "logits": plain("classes", "logits", class_scores(ROWS, 10), **CLASS_FAULTS),
    "unnamed scores": plain("classes", "y", class_scores(ROWS, 10), **CLASS_FAULTS),
    "probabilities": Case(
        "classes", class_scores(ROWS, 10), ["y"], CLASS_FAULTS, [node("Softmax", "x", "y")]
    ),
    "labels": Case(
        "classes",
        class_scores(ROWS, 10),
        ["y"],
        {"noise": noisy(5)},
        [node("ArgMax", "x", "y", axis=1)],
    ),
    "tokens": plain(
        "classes", "logits", class_scores(8, 16, 70), last_tokens=rolled(2, np.s_[:, -3:])
    ),
    "pixels": plain(
        "classes",
        "logits",
        pixel_scores(),
        small_class=put(np.s_[:, 4, :3, :3], lambda part: part - 8),
        shifted=rolled(3),
    ),
    "anchors": plain("detections", "output0", anchors(), **BOX_FAULTS),
    "boxes and scores": Case(
        "detections",
        anchors(),
        ["boxes", "scores"],
        BOX_FAULTS,
        [*SPLIT, node("Transpose", "scores_first", "scores", perm=[0, 2, 1])],
        PARTS,
    ),
    "suppressed": suppressed(),
    "embeddings": plain(
        "embedding",
        "embedding",
        floats(ROWS, 48),
        noise=noisy(0.4),
        one_row=scaled(5, -1),
        swapped=rolled(0, np.s_[:2]),
    ),
    "embeddings with a shared direction": plain(
        "embedding", "embedding", floats(ROWS, 48) + 30 * floats(48, seed=1), noise=noisy(2)
    ),
    "ranking": Case(
        "ranking",
        floats(ROWS, 200),
        ["ids"],
        {"noise": noisy(0.5), "other ids": rolled(1), "one list": scaled(7, -1)},
        [node("TopK", "x k", "scores ids")],
        {"k": np.int64([20])},
    ),
    "signal": plain(
        "signal",
        "y",
        tones(),
        hiss=noisy(0.25),
        dropout=put(np.s_[:, 500:900], 0),
        quieter=scaled(..., 0.7),
        one_silent=put(2, 0),
    ),
}
