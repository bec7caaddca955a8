import json
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import csilcsl_core as cl
from csilcsl_widgets import Dashboard
from csilcsl_widgets.tabs.challenge import game as challenge_game
from csilcsl_widgets.tabs.challenge.game import LEVELS, Game, hidden_network
from csilcsl_widgets.tabs.challenge.words import DRAW, verdict


@pytest.fixture
def view():
    dashboard = Dashboard(cl.Study(cl.load_network("cancer"), "C", cl.Settings.paper()))
    dashboard.state.tab = "challenge"
    view = dashboard._pages["challenge"].children[0]
    view.dashboard = dashboard
    return view


def act(view, action, **arguments):
    view._receive(view, {"action": action, "arguments": arguments}, [])
    return json.loads(json.dumps(view._content, allow_nan=False))


def synced(widget):
    """All that the browser has of a widget and its descendants."""
    own = {key: value for key, value in widget.get_state().items() if key not in ("_esm", "_css")}
    return json.dumps([own, *map(synced, getattr(widget, "children", ()))])


def play(view, *names):
    seen = [synced(view.dashboard)]
    for name in names:
        act(view, "choose", name=name)
        act(view, "force")
        seen.append(synced(view.dashboard))
    assert view.state.error is None
    return seen


def test_nothing_synced_depends_on_the_truth_or_the_algorithm_before_the_reveal(view, monkeypatch):
    """Swap the truth for its reverse, and the rival for another, but keep the rows."""
    honest = play(view, "C", "A")
    first = act(view, "reveal")["outcome"]

    true = hidden_network(LEVELS["easy"], 1)
    lines = [*true.variables, *(f"{b} -> {a}" for a, b in true.graph.edges)]
    decoy = cl.Network.from_edges("\n".join(lines), name="decoy")
    sample = cl.Network.sample
    monkeypatch.setattr(cl.Network, "sample", lambda _, *a, **k: sample(true, *a, **k))
    monkeypatch.setattr(challenge_game, "hidden_network", lambda *_: decoy)
    monkeypatch.setattr(challenge_game, "ALGORITHM", "random")
    view._games = 0
    act(view, "begin", level="easy", seed=1)
    assert play(view, "C", "A") == honest
    assert act(view, "reveal")["outcome"]["truth"] != first["truth"]


def test_the_truth_switch_and_an_early_reveal_show_nothing(view):
    before = synced(view)
    view.state.truth = True
    act(view, "reveal")
    assert "Use all of your experiments" in view.state.error
    assert synced(view) == before
    assert view._content["game"]["graph"]["recommended"] is None


@pytest.mark.parametrize("level", LEVELS.values(), ids=LEVELS)
def test_networks_have_no_open_collider_and_names_that_say_nothing(level):
    alphabetical = []
    for seed in range(1, 61):
        network = hidden_network(level, seed)
        graph, links = network.graph, network.graph.to_undirected()
        assert list(network.variables) == sorted(network.variables)
        assert nx.is_connected(links)
        assert len(links.edges) == level.variables - 1 + level.triangles
        for name in graph:
            assert all(links.has_edge(*pair) for pair in combinations(network.parents(name), 2))
        alphabetical += [cause < effect for cause, effect in graph.edges]
    assert sum(alphabetical) / len(alphabetical) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("level", LEVELS)
def test_choices_matter(level):
    """Even a few plans drawn at random end far apart, and the algorithm beats observing."""
    rng = np.random.default_rng(0)
    for seed in (1, 2):
        errors = []
        for _ in range(8):
            game = Game(level, seed)
            for name in rng.choice(game._network.variables, game.level.experiments).tolist():
                game.force(name)
            errors.append(game._player.rounds[-1].l1_error)
        assert max(errors) - min(errors) > 5 * DRAW
        outcome = game.reveal()
        assert outcome.algorithm[-1].l1_error < outcome.observer[-1].l1_error / 2


def test_the_algorithms_own_picks_draw_and_poor_ones_lose(view):
    play(view, "E", "E")
    outcome = act(view, "reveal")["outcome"]
    assert outcome["winner"] == "algorithm" and "forced E" in outcome["reason"]

    game = Game("easy", 1)
    for name in outcome["sides"]["algorithm"]["moves"]:
        game.force(name)
    copied = game.reveal()
    assert [r.l1_error for r in copied.player] == [r.l1_error for r in copied.algorithm]
    assert verdict(copied)[0] == "A draw"
    with pytest.raises(cl.InputError, match="used up"):
        game.force("A")


@pytest.mark.parametrize("seed", [0, None, 1.5, 10**7])
def test_a_bad_game_number_keeps_the_game(view, seed):
    play(view, "C")
    assert act(view, "begin", level="easy", seed=seed)["game"]["played"] == ["C"]
    assert "The game's number" in view.state.error
