"""Makes Optimum's ORTModel classes, and sentence-transformers on top of them, run on Ingot."""

import functools
import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ingot.errors import FileError
from ingot.ort_values import IOBinding
from ingot.session import Session

_MODULES = ("base", "modeling", "modeling_decoder", "modeling_seq2seq")


def _is_ingot(path: object) -> bool:
    return str(path).endswith(".ingot")


def _find_files(find: Callable[..., list[Path]], model: Any, pattern: str, **options: Any) -> Any:
    compiled = find(model, r".*\.ingot$", **{**options, "glob_pattern": "**/*.ingot"})
    return [*find(model, pattern, **options), *compiled]


def _weight_files(find: Callable[[Path], list[Path]], path: Path) -> list[Path]:
    return [] if _is_ingot(path) else find(path)


def _should_export(decide: Callable[..., Any], folder: Path, is_local: bool, *rest: Any) -> Any:
    options, usual_name, _, backend = rest
    name = options.get("file_name")
    if not _is_ingot(name):
        return decide(folder, is_local, *rest)
    exports, options = decide(folder, is_local, options, usual_name, "*.ingot", backend)
    # It would export a float model, and run that in the file's place.
    if exports:
        raise FileError(f"{name} is not in {folder}, or export=True was given too")
    return exports, options


def _wrap(module: object, name: str, wrapper: Callable[..., Any]) -> None:
    if hasattr(module, name):
        setattr(module, name, functools.partial(wrapper, getattr(module, name)))


@functools.cache
def use_in_optimum() -> None:
    """Each ORTModel that is loaded later runs on Ingot, and `file_name` may be an .ingot file.

    The package onnxruntime itself stays as it is.
    """
    for name in _MODULES:
        module = importlib.import_module(f"optimum.onnxruntime.{name}")
        vars(module).update(InferenceSession=Session, IOBinding=IOBinding)
        _wrap(module, "find_files_matching_pattern", _find_files)
        _wrap(module, "_get_model_external_data_paths", _weight_files)
    if importlib.util.find_spec("sentence_transformers"):
        importlib.import_module("sentence_transformers")
        loader = sys.modules.get("sentence_transformers.backend.load")
        _wrap(loader, "backend_should_export", _should_export)
