"""The container of a saved study: a zip of one JSON document and numeric .npy arrays.

The reader says which types it expects, so a file names no class and holds no code.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from csilcsl_core import limits
from csilcsl_core.errors import InputError

DOCUMENT = "study.json"
Value = TypeVar("Value")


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

    def member_name(array: Any) -> str:
        if not isinstance(array, np.ndarray):
            raise NotImplementedError(f"The schema has no part for {type(array).__name__}.")
        arrays[name := f"{len(arrays)}.npy"] = array
        return name

    # json writes the text, since msgspec would turn an infinite score into null.
    text = json.dumps(msgspec.to_builtins(document, enc_hook=member_name)).encode()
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

    def value(self, kind: type[Value], stored: Any) -> Value:
        """A piece of the document as the type `kind`, with its arrays read."""
        try:
            return msgspec.convert(stored, kind, dec_hook=lambda _, name: self._array(name))
        except msgspec.ValidationError as error:
            raise Damaged(str(error)) from None

    def _read(self, name: str) -> bytes:
        require(name in self._members, f"{name[:40]!r} is missing")
        member = self._members.pop(name)
        # The other methods cannot stop unpacking at the declared size.
        require(member.compress_type in (0, zipfile.ZIP_DEFLATED), "its compression is unknown")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)

    def _array(self, name: Any) -> NDArray:
        require(isinstance(name, str), "an array has no name")
        content = self._read(name)
        stream = io.BytesIO(content)
        require(npy.read_magic(stream) == (1, 0), f"{name} is no array")
        shape, fortran, kind = npy.read_array_header_1_0(stream)
        require(kind.kind in "biuf" and not fortran, f"{name} holds something other than numbers")
        size = math.prod(shape) * kind.itemsize
        require(size == len(content) - stream.tell(), f"{name} is not of its stated size")
        array = np.frombuffer(content, kind, offset=stream.tell()).reshape(shape)
        return array.astype(kind.newbyteorder("="))
