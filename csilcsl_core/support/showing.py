"""How results show themselves in a notebook.

The drawing belongs to the front ends. It is looked up only when a notebook asks, so importing
the core loads none of it.
"""

from pkgutil import resolve_name


class ShowsItself:
    def _repr_html_(self) -> str:
        return resolve_name("csilcsl_widgets.output.summaries:as_html")(self)
