"""The six lessons. Their words and presets are in lessons.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from csilcsl_core.errors import unknown_name


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A study to open: `query` is that of a link, and `note` says what to do and watch."""

    label: str
    query: str
    note: str
    mean: float
    """The lesson's measure at the study's end, over the seeds 0 to 39."""


@dataclass(frozen=True, kw_only=True)
class Lesson:
    name: str
    title: str
    question: str
    setting: str
    network: str
    target: str
    caption: str
    prediction: str
    choices: list[str]
    answer: int
    presets: tuple[Preset, ...]
    explanation: list[str]
    measure: str
    drawn: list[str] | None = None
    """The variables in the picture, if not all of the network's."""


@cache
def all_lessons() -> dict[str, Lesson]:
    """By name, in the order of teaching."""
    tables = tomllib.loads(files(__name__).joinpath("lessons.toml").read_text(encoding="utf-8"))
    return {
        name: Lesson(name=name, **table | {"presets": tuple(Preset(**p) for p in table["presets"])})
        for name, table in tables.items()
    }


def find_lesson(name: str) -> Lesson:
    if name not in all_lessons():
        raise unknown_name("lesson", name, all_lessons())
    return all_lessons()[name]
