import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TEXT = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_its_examples_run():
    examples = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)
    assert examples
    # In a process of their own, since one registers a strategy.
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)


@pytest.mark.parametrize("package", ["csilcsl_core", "widgets/csilcsl_widgets"])
def test_its_map_has_every_folder(package):
    folders = [path.parent.name for path in (ROOT / package).glob("*/__init__.py")]
    assert folders
    assert [name for name in folders if f"| `{name}/`" not in TEXT] == []
