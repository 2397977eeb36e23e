"""A cache on disk. A value that is damaged, or was left by another version of the code, counts as absent."""

import gc
import hashlib
import io
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from review_pipeline.common.files import replacing

T = TypeVar("T")
_PACKAGE = Path(__file__).parents[1]
_PLAIN_MODULES = ("datetime", "collections", "decimal")
_PLAIN_BUILTINS = (list, dict, set, frozenset, int, float, str, tuple)
ANY_INPUTS = object()


@dataclass(frozen=True)
class Cache:
    """One value for each name, which may be any text. `inputs` are what it was made from, told apart by their repr.

    A value is plain data: containers, times, enums, and this package's dataclasses, tuples and strings.
    """

    folder: Path

    def get(self, name: str, inputs: object = ANY_INPUTS) -> Any:
        """The cached value, or None if there is none for these inputs."""
        try:
            with self._path(name).open("rb") as file:
                code, made_from, checksum = file.readline().split()
                if code != code_digest() or not (inputs is ANY_INPUTS or made_from == _digest(name, inputs)):
                    return None
                content = file.read()
            return _load(content) if checksum == _checksum(content) else None
        except (OSError, ValueError, AttributeError, ImportError, pickle.UnpicklingError):
            return None

    def holds(self, name: str, inputs: object) -> bool:
        """Whether a value is cached for these inputs, without loading it."""
        with suppress(OSError), self._path(name).open("rb") as file:
            return file.readline().split()[:2] == [code_digest(), _digest(name, inputs)]
        return False

    def put(self, name: str, inputs: object, value: object) -> None:
        _EnumsByValue(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        content = buffer.getvalue()
        header = b" ".join((code_digest(), _digest(name, inputs), _checksum(content)))
        with suppress(OSError), replacing(self._path(name), is_durable=False) as file:
            file.write(header + b"\n" + content)

    def remember(self, name: str, inputs: object, make: Callable[[], T]) -> T:
        value: T | None = self.get(name, inputs)
        if value is None:
            self.put(name, inputs, value := make())
        return value

    def drop(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).unlink()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, name: str) -> Path:
        return self.folder / _checksum(name.encode(errors="replace")).decode()


@cache
def code_digest() -> bytes:
    """A hash of the installed code. A change empties the cache, so no release has to say what it made stale."""
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(_PACKAGE.rglob("*.*")):
        if path.suffix != ".pyc" and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:32].encode()


class _EnumsByValue(pickle.Pickler):
    """Stores an enum as its class and value. Debian 12's Python 3.11.2 would name functions, which `get` refuses."""

    def reducer_override(self, value: object) -> Any:
        return (type(value), (value.value,)) if isinstance(value, Enum) else NotImplemented


class _DataOnly(pickle.Unpickler):
    """Loads plain data only. A home may come from someone else, so nothing in it may name a function."""

    def find_class(self, module: str, name: str) -> type:
        if module.partition(".")[0] in (_PACKAGE.name, "builtins", *_PLAIN_MODULES) and "__main__" not in module:
            found = getattr(import_module(module), name)
            if isinstance(found, type) and _is_plain(found):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _is_plain(kind: type) -> bool:
    if kind.__module__.startswith(f"{_PACKAGE.name}."):
        is_pure = kind.__module__.startswith(f"{_PACKAGE.name}.reviews.")
        return is_pure or is_dataclass(kind) or issubclass(kind, Enum | tuple | str)
    return kind in _PLAIN_BUILTINS or kind.__module__ in _PLAIN_MODULES


def _load(content: bytes) -> Any:
    # Nothing that is being loaded is garbage, and looking for some would take most of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _DataOnly(io.BytesIO(content)).load()
    finally:
        if was_collecting:
            gc.enable()


def _digest(name: str, inputs: object) -> bytes:
    return _checksum(repr((name, inputs)).encode(errors="replace"))


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:32].encode()
