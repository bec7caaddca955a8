"""Runs the module named first on the command line, without what no visitor's kernel uses."""

import runpy
import sys

# Each is optional to the library that imports it, and costs every visitor memory and time.
UNUSED = ("debugpy", "jedi")


def command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", __name__, module]


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(UNUSED))  # type: ignore[arg-type]  # None fails an import.
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
