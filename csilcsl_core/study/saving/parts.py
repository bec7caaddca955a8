"""Between the objects of a study and the parts of the schema that stand for them in a file."""

from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from msgspec import Struct


class Part(Struct, forbid_unknown_fields=True):
    """What a file keeps of one object.

    Each field is read from the object's attribute of that name, and is given back to its class as
    the argument of that name. Override `of` for a class whose attributes are not its arguments.
    """

    @classmethod
    def of(cls, value: Any) -> Self:
        return cls(**{name: stored(getattr(value, name)) for name in cls.__struct_fields__})


SomePart = TypeVar("SomePart", bound=type[Part])
CLASS_OF: dict[type[Part], type] = {}
_PART_OF: dict[type, type[Part]] = {}


def saves(kind: type) -> Callable[[SomePart], SomePart]:
    """Declare the part that stands for objects of the class `kind`."""

    def declare(part: SomePart) -> SomePart:
        CLASS_OF[part], _PART_OF[kind] = kind, part
        return part

    return declare


def stored(value: Any) -> Any:
    """`value` with each object in it replaced by its part."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple | list):
        return tuple(map(stored, value))
    for kind in type(value).__mro__:
        if kind in _PART_OF:
            return _PART_OF[kind].of(value)
    if isinstance(value, Mapping):
        return {stored(key): stored(item) for key, item in value.items()}
    return value


def restored(value: Any) -> Any:
    """`value` with each part in it replaced by its object."""
    if isinstance(value, Part):
        arguments = {name: restored(getattr(value, name)) for name in value.__struct_fields__}
        return CLASS_OF[type(value)](**arguments)
    if isinstance(value, tuple):
        return tuple(map(restored, value))
    if isinstance(value, dict):
        return {key: restored(item) for key, item in value.items()}
    return value
