"""The JavaScript and CSS that a widget or a page carries, each as one text."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

STATIC = Path(__file__).parent / "static"
BUNDLES = Path(__file__).parent / "bundles"


def script(entry: str) -> str:
    """The module static/`entry` with all that it imports, as `npm run build` bundled it.

    anywidget loads a module from a blob, where relative imports cannot resolve.
    """
    return (BUNDLES / entry).read_text(encoding="utf-8")


def stylesheet(*names: str) -> str:
    """The theme, then the named stylesheets."""
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in ("theme.css", *names))


@cache  # so that forked kernels share one copy
def plotly_library() -> bytes:
    spec = find_spec("plotly")  # Finds the file without the cost of importing the package.
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("plotly is not installed")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()
