"""Hands a job what it gets from memory: arrays as they are, and the rest in temporary files.

A job reads its samples several times and in any order, whereas an iterator gives each once, and may
reuse its buffer for the next. On disk they also take no memory.
"""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ingot import _native
from ingot._arrays import Array, dense
from ingot._options import FilePath, InMemory, ModelSource, content_of
from ingot.errors import InvalidError


@runtime_checkable
class Reader(Protocol):
    """As ONNX Runtime's `CalibrationDataReader`."""

    def get_next(self) -> Mapping[str, Any] | None: ...


Batch: TypeAlias = Mapping[str, Any] | Array
Data: TypeAlias = FilePath | Batch | Iterable[Batch] | Reader
Labels: TypeAlias = FilePath | Iterable[ArrayLike]


def _is_batch(value: object) -> bool:
    return isinstance(value, Mapping) or hasattr(value, "dtype")


def _storable(value: object, place: str) -> Array:
    array = dense(value)
    if array.dtype.hasobject:
        raise TypeError(f"{place} must be an array of numbers, but is {type(value).__name__}")
    return array


def _arrays(batch: object, name: str) -> Array | dict[bytes, Array]:
    if not _is_batch(batch):
        raise TypeError(
            f"{name} must be a dict of arrays by input name, but is {type(batch).__name__}"
        )
    if not isinstance(batch, Mapping):
        return _storable(batch, name)
    return {os.fsencode(str(key)): _storable(it, f"{name}[{key!r}]") for key, it in batch.items()}


def _in_memory(data: Any, name: str) -> InMemory | None:
    """None unless all of it is there already, and holds numbers."""
    if _is_batch(data):
        named = {name: data}
    elif isinstance(data, list | tuple):
        named = {f"{name}[{index}]": batch for index, batch in enumerate(data)}
    else:
        return None
    batches = InMemory({key.encode(): _arrays(batch, key) for key, batch in named.items()})
    parts = (it.values() if isinstance(it, dict) else [it] for it in batches.values())
    are_numbers = all(array.dtype.kind in "biuf" for part in parts for array in part)
    return batches if batches and are_numbers else None


def _write_batch(given: object, folder: Path, name: str) -> Path:
    batch = _arrays(given, name)
    if not isinstance(batch, Mapping):
        np.save(path := folder / f"{name}.npy", batch)
        return path
    # np.savez would take an input called "file" for its own argument.
    with zipfile.ZipFile(path := folder / f"{name}.npz", "w") as archive:
        for key, value in batch.items():
            with archive.open(f"{os.fsdecode(key)}.npy", "w", force_zip64=True) as entry:
                np.save(entry, value)
    return path


class Staging:
    """Each method passes on a path that it is given. The files go on exit."""

    def __init__(self, in_files: bool) -> None:
        self._in_files = in_files
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        self._data_names: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._temporary is not None:
            self._temporary.cleanup()

    def model(self, model: ModelSource, name: str) -> ModelSource:
        content = content_of(model)
        if content is None:
            return model
        ending = ".ingot" if content.startswith(_native.MAGIC) else ".onnx"
        path = self._folder() / (name + ending)
        path.write_bytes(content)
        return path

    def data(self, data: Any, name: str) -> FilePath | InMemory:
        if isinstance(data, str | os.PathLike):
            return data
        if not self._in_files and (held := _in_memory(data, name)):
            return held
        folder = self._folder() / name
        folder.mkdir()
        self._data_names.append(name)
        if _is_batch(data):
            _write_batch(data, folder, name)
            return folder
        batches = iter(lambda: data.get_next() or None, None) if isinstance(data, Reader) else data
        files = [_write_batch(it, folder, f"{name}[{index}]") for index, it in enumerate(batches)]
        if not files:
            raise InvalidError(f"{name} holds no samples; a generator or a reader works only once")
        # Labels go by order only where every way to sort the names agrees.
        digits = len(str(len(files) - 1))
        for index, file in enumerate(files):
            file.rename(file.with_stem(f"{name}[{index:0{digits}}]"))
        return folder

    def labels(self, labels: Labels) -> FilePath | InMemory:
        if isinstance(labels, str | os.PathLike):
            return labels
        # Each entry is a class, or the classes of a batch.
        entries = [np.array(entry).ravel() for entry in labels]
        classes = np.concatenate(entries) if entries else np.zeros(0)
        if not self._in_files:
            return InMemory({b"labels": dense(classes)})
        np.save(path := self._folder() / "labels.npy", classes)
        return path

    def in_users_terms(self, message: str) -> str:
        """Turns the names of the files into those of the arguments, such as data[3]."""
        if self._temporary is None:
            return message
        folder = re.escape(self._temporary.name)
        message = re.sub(rf"{folder}/(?:\w+/)?(\w+(?:\[\d+\])?)(?:\.\w+)?", r"\1", message)
        for name in self._data_names:
            message = re.sub(rf"(?<![\w/-])({name}(?:\[\d+\])?)\.np[yz]", r"\1", message)
            message = re.sub(rf"(?<![\w/-])({name}\[)0+(?=\d)", r"\1", message)
        return message

    def _folder(self) -> Path:
        if self._temporary is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="ingot-")
        return Path(self._temporary.name)
