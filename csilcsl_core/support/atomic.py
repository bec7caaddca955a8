"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from csilcsl_core.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside `path`, then move into its place."""
    with _writing(path):
        final = Path(path).expanduser().resolve()
        partial = final.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                partial.chmod(final.stat().st_mode & 0o777)
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse now a path that `write_atomically` would refuse after long work."""
    with _writing(path):
        final = Path(path).expanduser().resolve()
        if final.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if not final.parent.is_dir():
            raise OSError(errno.ENOENT, "there is no such folder")
        TemporaryFile(dir=final.parent).close()


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {os.fspath(path)!r}: {cause}. Check the path.") from None
