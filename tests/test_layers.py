"""What import-linter cannot see. Its contracts are in pyproject.toml."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import csilcsl_core
import csilcsl_widgets


def sources(package):
    return {path: path.read_text("utf-8") for path in Path(package.__path__[0]).rglob("*.py")}


@pytest.mark.slow
def test_the_core_imports_no_widget_or_plotting_library():
    script = """
import importlib, pkgutil, sys, csilcsl_core
for module in pkgutil.walk_packages(csilcsl_core.__path__, "csilcsl_core."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "csilcsl_core.study.study" in loaded
    assert not loaded & {"csilcsl_widgets", "ipywidgets", "anywidget", "plotly", "matplotlib"}


def test_the_core_never_names_the_widgets():
    assert [path for path, text in sources(csilcsl_core).items() if "csilcsl_widgets" in text] == []


def test_the_widgets_import_only_exported_names():
    imported = {
        (node.module, alias.name)
        for text in sources(csilcsl_widgets).values()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("csilcsl_core")
        for alias in node.names
    }
    from_folders = {each for each in imported if hasattr(import_module(each[0]), "__path__")}
    assert ("csilcsl_core.study", "Option") in from_folders
    assert {each for each in from_folders if each[1] not in import_module(each[0]).__all__} == set()
