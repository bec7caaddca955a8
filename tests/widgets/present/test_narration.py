import pandas as pd

import csilcsl_core as cl
from csilcsl_widgets.present.evidence import response
from csilcsl_widgets.present.narration import round_sentence


def made_up(number, forward, backward, *, other="a", do=None, **changes):
    """A round on two variables, where `forward` is P(other → t)."""
    families = [[-1], [1], [-1], [0]]
    chances = [1 - forward, forward, 1 - backward, backward]
    return cl.Round(
        number=number,
        do=do,
        forced=(do,) if do else (),
        rows=20 + 200 * number,
        posterior=cl.Posterior.from_families(["t", other], [0, 2, 4], families, chances, 20),
        recommendation=cl.Recommendation(other, {other: 1.0}, ""),
        **changes,
    )


def told(*rounds):
    return round_sentence(rounds, len(rounds) - 1, cl.Settings.paper())


def test_a_round_says_what_was_forced_and_why_what_moved_and_what_is_open():
    first = made_up(0, 0.5, 0.45)
    assert told(first) == "Round 0 starts from 20 rows. Still open: which of a and t is the cause."
    assert told(first, made_up(1, 0.97, 0.01, do="a")) == (
        "Round 1 forces a, as its effects are the least certain. "
        "a → t rises from 0.50 to 0.97. Every pair is at least 90% sure."
    )
    assert told(first, made_up(1, 0.45, 0.05, do="t")) == (
        "Round 1 forces t, your pick over a. t → a falls from 0.45 to 0.05. "
        "Still open: whether a and t are linked."
    )
    assert "only observes 200 more rows. No edge moves" in told(first, made_up(1, 0.51, 0.44))


def test_a_round_names_who_joins_and_leaves():
    later = made_up(1, 0.95, 0, other="b", do="a", entered=("b",), left=("a",))
    assert "b joins the local set; a leaves. b → t comes in at 0.95" in told(
        made_up(0, 1, 0), later
    )


def test_an_edge_does_not_fall_when_its_variable_only_leaves():
    later = made_up(1, 0.01, 0, other="b", do="a", entered=("b",), left=("a",))
    assert "a leaves. No edge inside it moves" in told(made_up(0, 1, 0), later)


def test_evidence_counts_the_rows_and_tells_a_cause_from_its_effect():
    net = cl.Network.from_edges("rain -> wet")
    observed = net.sample(300)
    assert "does not say which" in response(observed, "rain", "wet").reading
    data = observed.join(net.sample(300, "rain", seed=1)).join(net.sample(300, "wet", seed=2))
    frame = data.to_frame()
    along, against = response(data, "rain", "wet"), response(data, "wet", "rain")
    for counts, rows in [(along.observed, frame[:300]), (along.forced, frame[300:600])]:
        assert (counts == pd.crosstab(rows["rain"], rows["wet"]).to_numpy()).all()
    assert along.reading.startswith("Yes")
    assert "but not when wet is forced" in against.reading
    one_state = observed.join(net.sample(50, {"rain": "yes"}))
    assert "one state only" in response(one_state, "rain", "wet").reading
