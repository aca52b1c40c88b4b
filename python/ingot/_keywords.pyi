"""The keywords of each job. `make reference` writes this file from the declarations in C++."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from ingot._options import FilePath
from ingot._staging import Data, Labels

class Optimize(TypedDict, total=False):
    preprocess: Literal["imagenet", "yolo", "clip", "raw"] | FilePath | None
    resize: int | tuple[int, int] | None
    fit: Literal["short", "stretch", "pad"] | None
    filter: Literal["bilinear", "bicubic"] | None
    pad_colour: float | Sequence[float] | None
    free_size: int | tuple[int, int] | None
    crop: int | tuple[int, int] | None
    multiple_of: int | None
    pixel_scale: float | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool | None
    frame: int | None
    state: Mapping[str, str] | None
    shape: Mapping[str, Sequence[int]] | None
    dim: Mapping[str, int] | None
    set: Mapping[str, ArrayLike] | None
    keep_input: str | Iterable[str] | None
    skip_padding: bool | None
    disable: str | Iterable[str] | None
    kind: (
        Mapping[
            str,
            Literal[
                "values",
                "classes",
                "detections",
                "embedding",
                "ranking",
                "signal",
                "state",
                "ignore",
            ],
        ]
        | None
    )
    opset: int | None
    report: FilePath | None
    embed_preprocess: bool | None
    self_test: bool | None
    self_test_data: Data | None
    no_check: bool | None
    threads: int | None
    plugin: FilePath | Iterable[FilePath] | None
    time_limit: float | None

class Quantize(TypedDict, total=False):
    preprocess: Literal["imagenet", "yolo", "clip", "raw"] | FilePath | None
    resize: int | tuple[int, int] | None
    fit: Literal["short", "stretch", "pad"] | None
    filter: Literal["bilinear", "bicubic"] | None
    pad_colour: float | Sequence[float] | None
    free_size: int | tuple[int, int] | None
    crop: int | tuple[int, int] | None
    multiple_of: int | None
    pixel_scale: float | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool | None
    frame: int | None
    state: Mapping[str, str] | None
    shape: Mapping[str, Sequence[int]] | None
    dim: Mapping[str, int] | None
    set: Mapping[str, ArrayLike] | None
    keep_input: str | Iterable[str] | None
    skip_padding: bool | None
    disable: str | Iterable[str] | None
    kind: (
        Mapping[
            str,
            Literal[
                "values",
                "classes",
                "detections",
                "embedding",
                "ranking",
                "signal",
                "state",
                "ignore",
            ],
        ]
        | None
    )
    opset: int | None
    report: FilePath | None
    embed_preprocess: bool | None
    self_test: bool | None
    self_test_data: Data | None
    precision: Literal["int8", "int16", "bf16"] | None
    profile: FilePath | Iterable[FilePath] | None
    method: Literal["minmax", "percentile", "entropy", "mse"] | None
    percentile: float | None
    static: bool | None
    dynamic: bool | None
    weights_only: Literal["int8", "int4"] | None
    weight_range: Literal["shaped", "safe", "full"] | None
    per_channel: bool | None
    per_tensor: bool | None
    asymmetric: bool | None
    symmetric: bool | None
    exclude: str | Iterable[str] | None
    skip: (
        Literal["equalization", "smoothing", "error-feedback", "bias-correction", "float-fallback"]
        | Iterable[
            Literal[
                "equalization", "smoothing", "error-feedback", "bias-correction", "float-fallback"
            ]
        ]
        | None
    )
    fast: bool | None
    tune: bool | None
    min_sqnr: float | Mapping[str, float] | Mapping[str | None, float] | None
    min_agreement: float | Mapping[str, float] | Mapping[str | None, float] | None
    max_drop: float | Mapping[str, float] | Mapping[str | None, float] | None
    labels: Labels | None
    threads: int | None
    plugin: FilePath | Iterable[FilePath] | None
    time_limit: float | None

class Calibrate(TypedDict, total=False):
    preprocess: Literal["imagenet", "yolo", "clip", "raw"] | FilePath | None
    resize: int | tuple[int, int] | None
    fit: Literal["short", "stretch", "pad"] | None
    filter: Literal["bilinear", "bicubic"] | None
    pad_colour: float | Sequence[float] | None
    free_size: int | tuple[int, int] | None
    crop: int | tuple[int, int] | None
    multiple_of: int | None
    pixel_scale: float | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool | None
    frame: int | None
    state: Mapping[str, str] | None
    shape: Mapping[str, Sequence[int]] | None
    dim: Mapping[str, int] | None
    set: Mapping[str, ArrayLike] | None
    keep_input: str | Iterable[str] | None
    skip_padding: bool | None
    disable: str | Iterable[str] | None
    method: Literal["minmax", "percentile", "entropy", "mse"] | None
    percentile: float | None
    threads: int | None
    plugin: FilePath | Iterable[FilePath] | None
    time_limit: float | None

class Verify(TypedDict, total=False):
    preprocess: Literal["imagenet", "yolo", "clip", "raw"] | FilePath | None
    resize: int | tuple[int, int] | None
    fit: Literal["short", "stretch", "pad"] | None
    filter: Literal["bilinear", "bicubic"] | None
    pad_colour: float | Sequence[float] | None
    free_size: int | tuple[int, int] | None
    crop: int | tuple[int, int] | None
    multiple_of: int | None
    pixel_scale: float | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool | None
    frame: int | None
    state: Mapping[str, str] | None
    shape: Mapping[str, Sequence[int]] | None
    dim: Mapping[str, int] | None
    labels: Labels | None
    expect: FilePath | None
    threshold: Mapping[str, float] | None
    strict: bool | None
    all_isas: bool | None
    report: FilePath | None
    per_layer: bool | None
    blame: bool | None
    reproducer: FilePath | None
    min_sqnr: float | None
    min_agreement: float | None
    rtol: float | None
    atol: float | None
    kind: (
        Mapping[
            str,
            Literal[
                "values",
                "classes",
                "detections",
                "embedding",
                "ranking",
                "signal",
                "state",
                "ignore",
            ],
        ]
        | None
    )
    threads: int | None
    plugin: FilePath | Iterable[FilePath] | None
    time_limit: float | None

class Session(TypedDict, total=False):
    shape: Mapping[str, Sequence[int]] | None
    dim: Mapping[str, int] | None
    set: Mapping[str, ArrayLike] | None
    keep_input: str | Iterable[str] | None
    skip_padding: bool | None
    disable: str | Iterable[str] | None
    optimize: bool | None
    in_place: bool | None
    threads: int | None
    plugin: FilePath | Iterable[FilePath] | None
    time_limit: float | None
