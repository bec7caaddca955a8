"""Every public name is documented well enough to build the reference from."""

import inspect
import re
from dataclasses import is_dataclass

import pytest

import csilcsl_core
import csilcsl_widgets

PUBLIC = [
    pytest.param(getattr(package, name), id=f"{package.__name__}.{name}")
    for package in (csilcsl_core, csilcsl_widgets)
    for name in package.__all__
    if callable(getattr(package, name))
]


def sections(thing):
    parts = re.split(r"^(\w[\w ]*)\n-+$", inspect.cleandoc(thing.__doc__ or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def described(section):
    """The names that a numpydoc section lists, as in `x, y : str`."""
    heads = re.findall(r"^(\S.*?)(?: :.*)?\n    \S", section, flags=re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


def is_exception(thing):
    return inspect.isclass(thing) and issubclass(thing, Exception)


@pytest.mark.parametrize("thing", PUBLIC)
def test_it_has_an_example(thing):
    assert ">>> " in sections(thing).get("Examples", "")


@pytest.mark.parametrize("thing", [each for each in PUBLIC if not is_exception(each.values[0])])
def test_its_parameters_are_the_documented_ones(thing):
    init = thing.__init__ if inspect.isclass(thing) else thing
    names = () if init is object.__init__ else inspect.signature(init).parameters
    real = {name for name in names if name != "self" and not name.startswith("_")}
    found = sections(thing)
    if is_dataclass(thing) and "Parameters" not in found:
        # A record that only the library makes lists its fields once.
        assert described(found["Attributes"]) >= real
    else:
        assert described(found.get("Parameters", "")) == real


@pytest.mark.parametrize("thing", [each for each in PUBLIC if inspect.isclass(each.values[0])])
def test_a_class_lists_its_attributes(thing):
    assert described(sections(thing).get("Attributes", ""))
