"""Traits that one object owns, and another offers as its own."""

from typing import Any, TypeVar

import traitlets

Value = TypeVar("Value")


class Forwarded(traitlets.TraitType[Value, Value]):
    """The trait of the same name on the attribute `part`.

    `traitlets.link` would keep a copy, which lags while the part changes several traits at once.
    """

    def __init__(self, part: str) -> None:
        super().__init__()
        self.part = part

    def get(self, obj: traitlets.HasTraits, cls: Any = None) -> Value:
        return getattr(getattr(obj, self.part), str(self.name))

    def set(self, obj: traitlets.HasTraits, value: Value) -> None:
        setattr(getattr(obj, self.part), str(self.name), value)


def relay_changes(whole: traitlets.HasTraits) -> None:
    """Let observers of `whole` hear the changes of its forwarded traits."""

    def relay(change: traitlets.Bunch) -> None:
        whole.notify_change(traitlets.Bunch(change, owner=whole))

    for name, trait in whole.traits().items():
        if isinstance(trait, Forwarded):
            getattr(whole, trait.part).observe(relay, name)
