import gc
import os

import pytest

# Before NumPy is imported. Our matrices are small, and idle threads spin on another worker's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk through every library and test.


def pytest_collection_modifyitems(items):
    """Whatever starts a browser or a notebook's kernel is slow, without saying so each time."""
    for item in items:
        if item.path.parent.name == "browser" or item.path.name == "test_notebooks.py":
            item.add_marker(pytest.mark.slow)
