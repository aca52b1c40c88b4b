"""The commands as functions. docs/options.md lists their keywords."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, SupportsFloat, TypeAlias, Unpack

from ingot import _native
from ingot._options import FilePath, ModelSource, with_options
from ingot._running import in_command, run_job
from ingot._staging import Data
from ingot.errors import CheckError, QuantizationWarning
from ingot.result import Result
from ingot.session import Session

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ingot import _keywords

Metric: TypeAlias = Callable[[Session], SupportsFloat]


@with_options("optimize")
def optimize(
    model: ModelSource,
    output: FilePath,
    *,
    data: Data | None = None,
    **options: Unpack[_keywords.Optimize],
) -> Result:
    """Simplifies and fuses an ONNX model, checks it, and writes an .ingot or an .onnx file.

    The check runs on `data`, or else on generated inputs. Raises CheckError if it fails.
    """
    result = run_job(_native.optimize, {"model": model, "output": output, "data": data, **options})
    if not result.written:
        findings = "; ".join(result.check.findings)
        raise CheckError(f"the optimized model differs from the original: {findings}", result)
    return result


@with_options("quantize")
def quantize(
    model: ModelSource,
    output: FilePath,
    data: Data | None = None,
    *,
    metric: Metric | None = None,
    **options: Unpack[_keywords.Quantize],
) -> Result:
    """Optimizes an ONNX model, quantizes it, and writes an .ingot or an .onnx file.

    `data` is a path, a dict of arrays by input name, an iterable of such dicts, or a reader with
    `get_next()`. It is read once, to its end.

    `min_sqnr`, `min_agreement` and `max_drop` are a budget, for which layers return to float.
    `max_drop` counts points of top-1 accuracy on `labels`, or else units of `metric`: a function
    from a Session to a score, where higher is better. Raises CheckError for a missed budget.
    """
    job = partial(_native.quantize, metric=None if metric is None else partial(_score, metric))
    result = run_job(job, {"model": model, "output": output, "data": data, **options})
    if not result.passed:
        raise CheckError("; ".join(result.failures), result)
    for warning in result.warnings:
        warnings.warn(warning, QuantizationWarning, stacklevel=3)
    return result


def _score(metric: Metric, model: _native.SharedModel) -> float:
    score = metric(Session(model))
    if not isinstance(score, SupportsFloat):
        raise TypeError(f"the metric must return one number, but returned {type(score).__name__}")
    return float(score)


@with_options("calibrate")
def calibrate(
    model: ModelSource, output: FilePath, data: Data, **options: Unpack[_keywords.Calibrate]
) -> Result:
    """Measures an ONNX model's ranges on `data`, and writes a .json profile for `quantize`."""
    return run_job(_native.calibrate, {"model": model, "output": output, "data": data, **options})


@with_options("verify")
def verify(
    original: ModelSource,
    model: ModelSource | None = None,
    data: Data | None = None,
    **options: Unpack[_keywords.Verify],
) -> Result:
    """Compares a model with its ONNX original, or one model with the outputs stored in `expect`.

    Without `data` the inputs are generated. A difference raises nothing: the result is then false.
    """
    arguments = {"original": original, "model": model, "data": data, **options}
    if not options.get("all_isas"):
        return run_job(_native.verify, arguments)
    # oneDNN keeps one instruction set for the life of a process.
    return run_job(in_command("ingot", "verify"), arguments, in_files=True)


def self_test(
    model: ModelSource,
    *,
    threads: int | None = None,
    plugin: FilePath | Iterable[FilePath] | None = None,
) -> Result:
    """Runs the test that `self_test=True` stored in an .ingot file. A mismatch makes it false."""
    return run_job(in_command("ingot-run", "--self-test"), locals())
