"""Files sent from the page. They live in memory: a name here is a label, never a path."""

import io
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import csilcsl_core as cl
from csilcsl_core.errors import whole_number

from . import caps

MOST_MB = 100


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes = field(repr=False)

    def opened(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


def most_bytes() -> int:
    """What the page takes at a time. A server's cap may lower it."""
    return min(MOST_MB, caps.cap("upload_mb") or MOST_MB) * 2**20


def check_size(size: int) -> None:
    if size > most_bytes():
        raise cl.InputError(
            f"The page takes {most_bytes() >> 20} MB of files at a time, and these hold more. "
            "Give fewer, or use csilcsl from Python or a terminal."
        )


class Arrival:
    """Files on their way, as one run of bytes in chunks. `files` are their names and sizes."""

    def __init__(self, files: list[tuple[str, int]]) -> None:
        self._names = [str(name) for name, _ in files]
        self._ends = [0, *accumulate(whole_number("A file's size", size, 0) for _, size in files)]
        check_size(self._ends[-1])
        self._bytes = bytearray()

    def add(self, offset: int, chunk: bytes | memoryview) -> list[Upload] | None:
        """Take the next chunk. The last one gives the files."""
        if offset != len(self._bytes) or offset + len(chunk) > self._ends[-1]:
            raise cl.InputError("Part of the upload was lost on its way. Choose the files again.")
        self._bytes += chunk
        if len(self._bytes) < self._ends[-1]:
            return None
        whole, spans = memoryview(self._bytes), pairwise(self._ends)
        return [
            Upload(name, bytes(whole[start:end]))
            for name, (start, end) in zip(self._names, spans, strict=True)
        ]
