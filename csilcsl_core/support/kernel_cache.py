"""Where machine code is kept between starts.

A file is named for everything that went into it, so a stale one is never asked for. It appears
whole or not at all, so any number of processes may start at once.
"""

import hashlib
import os
import pickle
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from numba.misc.appdirs import user_cache_dir

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def name_of(function: Any, circumstances: object) -> str:
    """A file name that changes with `function`, the kernels it calls and the constants they use."""
    digest = hashlib.sha256(repr([circumstances, *_ingredients(function, {function})]).encode())
    return f"{function.__name__}-{digest.hexdigest()[:32]}.kernel"


def read(name: str) -> bytes | None:
    """What was written under this name, unless it is absent or damaged."""
    for folder in _folders():
        with suppress(OSError):
            saved = (folder / name).read_bytes()
            checksum, content = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                return content
    return None


def write(name: str, content: bytes) -> None:
    """Keep `content` in the first folder that takes it. If none does, the next start compiles."""
    for folder in _folders():
        draft = folder / f"{uuid.uuid4().hex}.draft"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(folder / name)
            return
        except OSError:
            with suppress(OSError):
                draft.unlink()


def _folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "csilcsl")
        return
    yield Path(__file__).parent / "__pycache__"
    if (personal := Path(user_cache_dir("csilcsl", False))).is_absolute():  # not so without a home
        yield personal
    if hasattr(os, "getuid"):
        with suppress(OSError):
            temporary = Path(tempfile.gettempdir(), f"csilcsl-{os.getuid()}")
            temporary.mkdir(0o700, exist_ok=True)
            # What is read here gets run, so nobody else may have been able to write it.
            status = temporary.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o022:
                yield temporary


def _ingredients(function: Any, seen: set[Any]) -> Iterator[object]:
    """The code of `function`, and each value from outside that is compiled into it."""
    yield function.__module__, function.__qualname__, function.__defaults__
    codes, names = [function.__code__], set[str]()
    for code in codes:
        codes += [value for value in code.co_consts if isinstance(value, CodeType)]
        constants = [value for value in code.co_consts if not isinstance(value, CodeType)]
        names.update(code.co_names)
        yield code.co_code, code.co_names, code.co_varnames, constants

    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += _named(names, function.__globals__)
    for value in values:
        if callee := getattr(value, "py_func", None) if callable(value) else None:
            yield callee.__module__, callee.__qualname__
            if callee not in seen:
                seen.add(callee)
                yield from _ingredients(callee, seen)
        elif isinstance(value, ModuleType):
            yield value.__name__
            # A library is known by its version. Its attributes come and go with lazy imports.
            if value.__name__.split(".")[0] == function.__module__.split(".")[0]:
                found = _named(names, vars(value))
                values += [new for new in found if not any(new is old for old in values)]
        elif callable(value):
            yield getattr(value, "__name__", None), getattr(value, "_fields", None)
        else:
            yield pickle.dumps(value)


def _named(names: set[str], scope: dict[str, Any]) -> list[Any]:
    return [scope[name] for name in sorted(names) if name in scope]
