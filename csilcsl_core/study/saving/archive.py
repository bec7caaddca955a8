"""The container of a saved study: a zip of one JSON document and numeric .npy arrays.

Values are read back by the types that our dataclasses declare. So a file names no class and
holds no code, and a field that is added to a dataclass is saved without a change here.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from csilcsl_core import limits
from csilcsl_core.errors import InputError

DOCUMENT = "study.json"
_hints = cache(get_type_hints)


class Damaged(Exception):
    """What is wrong with the file."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damaged(fault)


def _most_unpacked(packed: int) -> int:
    return min(limits.MAX_UNPACKED_BYTES, 2**26 + 100 * packed)


def packed(document: Mapping[str, Any]) -> bytes:
    """The archive of a document. The same document always gives the same bytes."""
    arrays: dict[str, NDArray] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"{len(arrays)}.npy"] = value
            return name
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        return dict(value) if isinstance(value, Mapping) else value.item()

    text = json.dumps(document, default=plain).encode()
    size = len(text) + sum(array.nbytes + 256 for array in arrays.values())
    if len(text) > limits.MAX_DOCUMENT_BYTES or size > limits.MAX_UNPACKED_BYTES:
        raise InputError("The study is too large to save. Use fewer rows or columns.")
    content = _zipped(text, arrays, zipfile.ZIP_DEFLATED)
    # Rows so uniform that they pack like a decompression bomb would be refused on loading.
    return content if size <= _most_unpacked(len(content)) else _zipped(text, arrays, 0)


def _zipped(text: bytes, arrays: Mapping[str, NDArray], method: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text, method, 1)
        for name, array in arrays.items():
            member = io.BytesIO()
            npy.write_array(member, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(name), member.getbuffer(), method, 1)
    return buffer.getvalue()


class Archive:
    """An opened archive. Each member can be read once, so that none is unpacked many times."""

    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._members = {member.filename: member for member in self._zip.infolist()}
        size = sum(member.file_size for member in self._members.values())
        require(size <= _most_unpacked(len(content)), f"it would unpack to {size >> 20:,} MiB")

    def document(self) -> Any:
        """The JSON document, or None if there is none."""
        if DOCUMENT not in self._members:
            return None
        require(self._members[DOCUMENT].file_size <= limits.MAX_DOCUMENT_BYTES, "it is too large")
        return json.loads(self._read(DOCUMENT))

    def value(self, kind: Any, stored: Any, name: str) -> Any:
        """`stored` as the type `kind`."""
        origin, parts = get_origin(kind) or kind, get_args(kind)
        wrong = Damaged(f"{name} has the wrong type")
        if kind is Any or (origin is Literal and stored in parts):
            return stored
        if origin in (Union, UnionType):
            if NoneType in parts and stored is None:
                return None
            for part in parts[: len(parts) - 1]:
                with suppress(Damaged):
                    return self.value(part, stored, name)
            return self.value(parts[-1], stored, name)
        if kind in (str, int, bool, float):
            if type(stored) is kind or (kind is float and type(stored) is int):
                return kind(stored)
        elif isinstance(stored, str):
            if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
                return self._array(stored)
        elif isinstance(stored, list) and origin is tuple:
            kinds = parts[:1] * len(stored) if ... in parts else parts
            if len(kinds) == len(stored):
                return tuple(self.value(k, x, name) for k, x in zip(kinds, stored, strict=True))
        elif isinstance(stored, dict) and origin in (Mapping, dict):
            return {key: self.value(parts[1], item, name) for key, item in stored.items()}
        elif isinstance(stored, dict) and isinstance(kind, type) and is_dataclass(kind):
            hints = _hints(kind)
            for key in stored:
                require(key in hints, f"{name} has the unknown field {key!r}")
            return kind(**{key: self.value(hints[key], item, key) for key, item in stored.items()})
        raise wrong

    def _read(self, name: str) -> bytes:
        require(name in self._members, f"{name[:40]!r} is missing")
        member = self._members.pop(name)
        # The other methods cannot stop unpacking at the declared size.
        require(member.compress_type in (0, zipfile.ZIP_DEFLATED), "its compression is unknown")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)

    def _array(self, name: str) -> NDArray:
        content = self._read(name)
        stream = io.BytesIO(content)
        require(npy.read_magic(stream) == (1, 0), f"{name} is no array")
        shape, fortran, kind = npy.read_array_header_1_0(stream)
        require(kind.kind in "biuf" and not fortran, f"{name} holds something other than numbers")
        size = math.prod(shape) * kind.itemsize
        require(size == len(content) - stream.tell(), f"{name} is not of its stated size")
        array = np.frombuffer(content, kind, offset=stream.tell()).reshape(shape)
        return array.astype(kind.newbyteorder("="))
