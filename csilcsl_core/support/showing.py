"""How results show themselves in a notebook.

The core draws nothing. A front end offers its drawing as an entry point, which is loaded only when
a notebook asks. With none installed, the notebook falls back on `repr`.
"""

from importlib.metadata import entry_points


class ShowsItself:
    def _repr_html_(self) -> str | None:
        for front_end in entry_points(group="csilcsl.display", name="html"):
            return front_end.load()(self)
        return None
