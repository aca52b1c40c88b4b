"""The commands as functions. docs/commands.md explains each option, under its flag's name."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, SupportsFloat, TypeAlias

from numpy.typing import ArrayLike

from ingot import _native
from ingot._options import FilePath, Limits, ModelSource, Names, Paths, PerChannel, Shapes, Size
from ingot._running import in_command, in_process, run_job
from ingot._staging import Data, Labels
from ingot.errors import CheckError, QuantizationWarning
from ingot.result import Result
from ingot.session import Session

Fit: TypeAlias = Literal["short", "stretch", "pad"]
Method: TypeAlias = Literal["mse", "minmax", "percentile", "entropy"]
Metric: TypeAlias = Callable[[Session], SupportsFloat]


def optimize(
    model: ModelSource,
    output: FilePath,
    *,
    opset: int | None = None,
    report: FilePath | None = None,
    self_test: bool = False,
    self_test_data: Data | None = None,
    no_check: bool = False,
    shape: Shapes | None = None,
    dim: Mapping[str, int] | None = None,
    set: Mapping[str, ArrayLike] | None = None,
    keep_input: Names | None = None,
    disable: Names | None = None,
    data: Data | None = None,
    state: Mapping[str, str] | None = None,
    preprocess: Literal["imagenet"] | None = None,
    resize: Size | None = None,
    fit: Fit | None = None,
    crop: Size | None = None,
    multiple_of: int | None = None,
    pixel_scale: float | None = None,
    mean: PerChannel | None = None,
    std: PerChannel | None = None,
    bgr: bool | None = None,
    threads: int | None = None,
    plugin: Paths | None = None,
    time_limit: float | None = None,
) -> Result:
    """Simplifies and fuses an ONNX model, checks it, and writes an .ingot or an .onnx file.

    The check runs on `data`, or else on generated inputs. Raises CheckError if it fails.
    """
    result = run_job(in_process(_native.optimize), locals())
    if not result.written:
        findings = "; ".join(result.check.findings)
        raise CheckError(f"the optimized model differs from the original: {findings}", result)
    return result


def quantize(
    model: ModelSource,
    output: FilePath,
    data: Data | None = None,
    *,
    profile: Paths | None = None,
    method: Method | None = None,
    percentile: float | None = None,
    static: bool = False,
    dynamic: bool = False,
    weights_only: Literal["int8", "int4"] | None = None,
    weight_range: Literal["shaped", "safe", "full"] | None = None,
    per_channel: bool | None = None,
    per_tensor: bool = False,
    asymmetric: bool | None = None,
    symmetric: bool = False,
    exclude: Names | None = None,
    skip: Names | None = None,
    fast: bool = False,
    tune: bool = False,
    min_sqnr: Limits | None = None,
    min_agreement: Limits | None = None,
    max_drop: Limits | None = None,
    labels: Labels | None = None,
    metric: Metric | None = None,
    opset: int | None = None,
    report: FilePath | None = None,
    self_test: bool = False,
    self_test_data: Data | None = None,
    shape: Shapes | None = None,
    dim: Mapping[str, int] | None = None,
    set: Mapping[str, ArrayLike] | None = None,
    keep_input: Names | None = None,
    disable: Names | None = None,
    state: Mapping[str, str] | None = None,
    preprocess: Literal["imagenet"] | None = None,
    resize: Size | None = None,
    fit: Fit | None = None,
    crop: Size | None = None,
    multiple_of: int | None = None,
    pixel_scale: float | None = None,
    mean: PerChannel | None = None,
    std: PerChannel | None = None,
    bgr: bool | None = None,
    threads: int | None = None,
    plugin: Paths | None = None,
    time_limit: float | None = None,
) -> Result:
    """Optimizes an ONNX model, quantizes it to int8, and writes an .ingot or an .onnx file.

    `data` is a path, a dict of arrays by input name, an iterable of such dicts, or a reader with
    `get_next()`. It is read once, to its end.

    `min_sqnr`, `min_agreement` and `max_drop` are a budget, for which layers return to float.
    `max_drop` counts points of top-1 accuracy on `labels`, or else units of `metric`: a function
    from a Session to a score, where higher is better. Raises CheckError for a missed budget.
    """
    # To turn a default off is to ask for its opposite.
    per_tensor = per_tensor or per_channel is False
    symmetric = symmetric or asymmetric is False
    score = None if metric is None else partial(_score, metric)
    arguments = {name: value for name, value in locals().items() if name not in {"metric", "score"}}
    result = run_job(in_process(partial(_native.quantize, metric=score)), arguments)
    if not result.passed:
        raise CheckError("; ".join(result.failures), result)
    for warning in result.warnings:
        warnings.warn(warning, QuantizationWarning, stacklevel=2)
    return result


def _score(metric: Metric, model: _native.SharedModel) -> float:
    score = metric(Session(model))
    if not isinstance(score, SupportsFloat):
        raise TypeError(f"the metric must return one number, but returned {type(score).__name__}")
    return float(score)


def calibrate(
    model: ModelSource,
    output: FilePath,
    data: Data,
    *,
    method: Method | None = None,
    percentile: float | None = None,
    shape: Shapes | None = None,
    dim: Mapping[str, int] | None = None,
    set: Mapping[str, ArrayLike] | None = None,
    keep_input: Names | None = None,
    disable: Names | None = None,
    state: Mapping[str, str] | None = None,
    preprocess: Literal["imagenet"] | None = None,
    resize: Size | None = None,
    fit: Fit | None = None,
    crop: Size | None = None,
    multiple_of: int | None = None,
    pixel_scale: float | None = None,
    mean: PerChannel | None = None,
    std: PerChannel | None = None,
    bgr: bool | None = None,
    threads: int | None = None,
    plugin: Paths | None = None,
    time_limit: float | None = None,
) -> Result:
    """Measures an ONNX model's ranges on `data`, and writes a .json profile for `quantize`."""
    return run_job(in_process(_native.calibrate), locals())


def verify(
    original: ModelSource,
    model: ModelSource | None = None,
    data: Data | None = None,
    *,
    labels: Labels | None = None,
    expect: FilePath | None = None,
    threshold: Mapping[str, float] | None = None,
    strict: bool = False,
    all_isas: bool = False,
    per_layer: bool = False,
    blame: bool = False,
    reproducer: FilePath | None = None,
    report: FilePath | None = None,
    min_sqnr: float | None = None,
    min_agreement: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    shape: Shapes | None = None,
    dim: Mapping[str, int] | None = None,
    state: Mapping[str, str] | None = None,
    preprocess: Literal["imagenet"] | None = None,
    resize: Size | None = None,
    fit: Fit | None = None,
    crop: Size | None = None,
    multiple_of: int | None = None,
    pixel_scale: float | None = None,
    mean: PerChannel | None = None,
    std: PerChannel | None = None,
    bgr: bool | None = None,
    threads: int | None = None,
    plugin: Paths | None = None,
    time_limit: float | None = None,
) -> Result:
    """Compares a model with its ONNX original, or one model with the outputs stored in `expect`.

    Without `data` the inputs are generated. A difference raises nothing: the result is then false.
    """
    arguments = {**locals(), "all_isas": all_isas or None}
    # oneDNN keeps one instruction set for the life of a process.
    job = in_command("ingot", "verify") if all_isas else in_process(_native.verify)
    return run_job(job, arguments)


def self_test(
    model: ModelSource, *, threads: int | None = None, plugin: Paths | None = None
) -> Result:
    """Runs the test that `self_test=True` stored in an .ingot file. A mismatch makes it false."""
    return run_job(in_command("ingot-run", "--self-test"), locals())
