"""The Challenge's levels. A level and a number name a game, in the page and in a link."""

from dataclasses import dataclass

from csilcsl_core.errors import unknown_name, whole_number

FIRST_GAME = ("easy", 1)
LAST_GAME = 999_999


@dataclass(frozen=True)
class Level:
    label: str
    variables: int
    triangles: int
    experiments: int
    strength: float
    observed_rows: int
    batch_rows: int


LEVELS = {
    "easy": Level("Easy", 7, 0, 2, 0.7, 500, 200),
    "medium": Level("Medium", 9, 2, 2, 0.75, 500, 200),
    "hard": Level("Hard", 11, 4, 3, 0.7, 300, 80),
}


def checked_game(level: str, number: object) -> tuple[str, int]:
    if level not in LEVELS:
        raise unknown_name("level", level, LEVELS)
    return level, whole_number("The game's number", number, 1, LAST_GAME)
