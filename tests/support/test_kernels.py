"""Kernels compile once, say so, and are never taken from a stale or damaged cache."""

import os
import subprocess
import sys

import numpy as np
import pytest

import csilcsl_core
from csilcsl_core.support import kernel_cache
from csilcsl_core.support.kernels import add_in_any_order, kernel, popcount

CALLEE = """
from csilcsl_core.support.kernels import kernel
from .constants import STEP

@kernel
def forward(x):
    return x + STEP
"""
CALLER = """
import numpy as np
from csilcsl_core.support.kernels import kernel
from . import callee

@kernel
def run(x):
    return np.full(2, callee.forward(x))
"""
SCRIPT = """
import sys, csilcsl_core, sample.caller
assert "numba" not in sys.modules
tasks = []
with csilcsl_core.on_progress(lambda task, _: tasks.append(task)):
    print(sample.caller.run(1)[0], len(tasks), "numba.np.linalg" in sys.modules)
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "sample"
    folder.mkdir()
    for name, text in {"constants": "STEP = 1", "callee": CALLEE, "caller": CALLER}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def start(package):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(package.parent / "cache")}
    command = [sys.executable, "-B", "-c", SCRIPT]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=package.parent, env=environment, **pipes)


def test_first_starts_compile_side_by_side_and_say_so_and_a_later_one_does_neither(package):
    first = [process.communicate() for process in (start(package), start(package))]
    compiled = [errors for output, errors in first if output == "2 1 True\n"]
    assert [output[0] for output, _ in first] == ["2", "2"]
    assert compiled and all(e.startswith("Compiling") and e.count("\n") == 1 for e in compiled)
    assert start(package).communicate() == ("2 0 False\n", "")

    (package / "callee.py").write_text(CALLEE.replace("x + STEP", "x - STEP"))
    assert start(package).communicate()[0] == "0 1 True\n"


@pytest.mark.parametrize(
    ("file", "text", "same"),
    [
        ("constants", "STEP = 2", False),
        ("constants", "STEP = 1.0", False),
        ("callee", CALLEE.replace("x + STEP", "x + STEP + 1"), False),
        ("caller", CALLER.replace("full(2", "full(3"), False),
        ("callee", f"# A comment moves every line.\n{CALLEE}", True),
    ],
    ids=["constant", "type of constant", "callee", "caller", "comment"],
)
def test_the_name_follows_all_that_is_compiled_in(package, monkeypatch, file, text, same):
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def name():
        function = __import__("sample.caller").caller.run.py_func
        for module in "sample", "sample.caller", "sample.callee", "sample.constants":
            del sys.modules[module]
        return kernel_cache.name_of(function, "this machine")

    before = name()
    (package / f"{file}.py").write_text(text)
    assert (name() == before) == same


@pytest.fixture
def places(tmp_path, monkeypatch):
    """An install, a home and a temporary folder. A file in a folder's place stops even root."""
    install, home, temporary = (tmp_path / name for name in ("install", "home", "temporary"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(kernel_cache, "__file__", str(install / "kernel_cache.py"))
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *_: str(home / "cache"))
    monkeypatch.setattr(kernel_cache.tempfile, "tempdir", str(temporary))
    for folder in install, home, temporary:
        folder.mkdir()
    return install, home, temporary


@pytest.mark.skipif(os.name != "posix", reason="Only POSIX falls back on the temporary folder.")
@pytest.mark.parametrize("unwritable", range(4))
def test_the_first_folder_that_can_be_written_is_used(places, unwritable):
    for folder in places[:unwritable]:
        folder.rmdir()
        folder.touch()
    kernel_cache.write("a.kernel", b"code")
    holders = [folder for folder in places if any(folder.rglob("a.kernel"))]
    assert holders == list(places[unwritable : unwritable + 1])
    assert kernel_cache.read("a.kernel") == (b"code" if holders else None)


@pytest.mark.skipif(os.name != "posix", reason="Only POSIX falls back on the temporary folder.")
def test_without_a_home_only_a_private_temporary_folder_is_used(places, monkeypatch, tmp_path):
    install, _, temporary = places
    (install / "__pycache__").touch()
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *_: "~/.cache")
    monkeypatch.chdir(tmp_path)
    kernel_cache.write("a.kernel", b"code")
    (saved,) = tmp_path.rglob("a.kernel")
    assert saved.is_relative_to(temporary)
    saved.parent.chmod(0o777)
    assert kernel_cache.read("a.kernel") is None


def test_a_damaged_file_counts_as_absent(places):
    kernel_cache.write("a.kernel", b"code")
    (saved,) = places[0].rglob("a.kernel")
    saved.write_bytes(saved.read_bytes()[:-1])
    assert kernel_cache.read("a.kernel") is None


@kernel
def ones_in_all(words):
    total = 0.0
    for word in words:
        total = add_in_any_order(total, popcount(word))
    return total


@kernel
def factorial(n):
    return n * factorial(n - 1) if n else 1


def test_the_instructions_agree_with_python(places):
    words = np.random.default_rng(0).integers(2**64, size=100, dtype=np.uint64)
    assert ones_in_all(words) == ones_in_all.py_func(words) == np.bitwise_count(words).sum()


def test_a_compilation_can_be_stopped_before_it_begins_and_a_kernel_may_call_itself(places):
    def stop(task, fraction):
        raise csilcsl_core.Stopped

    with csilcsl_core.on_progress(stop), pytest.raises(csilcsl_core.Stopped):
        factorial(5)
    assert factorial(5) == 120
