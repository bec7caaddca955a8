"""The HTML in templates/. Every value is escaped, so a user's name stays text."""

from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("csilcsl_widgets.output"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"two": "{:.2f}".format, "thousands": "{:,}".format}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def figure(macro: str, content: Any) -> str:
    """One of the figures in findings.html, as markup for a script to put in the page."""
    return str(getattr(_TEMPLATES.get_template("findings.html").module, macro)(content))
