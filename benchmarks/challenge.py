"""How much the choices matter in the Challenge tab: the final L1 error of several ways to play.

python benchmarks/challenge.py
"""

import numpy as np

from csilcsl_widgets.tabs.challenge.game import LEVELS, Game
from csilcsl_widgets.tabs.challenge.words import errors

GAMES = 20
PLANS = 10


def play_at_random(level: str, seed: int, rng: np.random.Generator) -> Game:
    game = Game(level, seed)
    names = sorted(game.rounds[0].posterior.nodes)
    for name in rng.choice(names, game.level.experiments, replace=False).tolist():
        game.force(name)
    return game


def main() -> None:
    rng = np.random.default_rng(0)
    print("level    observing  worst  random  best  algorithm  smallest spread")
    for level in LEVELS:
        rows = []
        for seed in range(1, GAMES + 1):
            games = [play_at_random(level, seed, rng) for _ in range(PLANS)]
            ends = [errors(game._player.rounds)[-1] for game in games]
            outcome = games[0].reveal()
            observing, algorithm = errors(outcome.observer)[-1], errors(outcome.algorithm)[-1]
            rows.append((observing, max(ends), np.mean(ends), min(ends), algorithm))
        spread = min(row[1] - row[3] for row in rows)
        print(f"{level:8}", *(f"{value:7.2f}" for value in (*np.mean(rows, axis=0), spread)))


if __name__ == "__main__":
    main()
