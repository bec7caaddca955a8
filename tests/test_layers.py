import subprocess
import sys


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
