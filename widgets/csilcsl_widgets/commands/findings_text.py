"""The text that `csilcsl learn` prints for a researcher."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import GRADES, assumptions_of, response_points
from csilcsl_widgets.present.curves import curve_points
from csilcsl_widgets.present.narration import advice_in_words
from csilcsl_widgets.present.plots import figure_text
from csilcsl_widgets.present.relations import (
    OTHERS,
    VERDICTS,
    check_of,
    grouped_pairs,
    longer_loops,
    stated,
)
from csilcsl_widgets.present.responses import MOST_CONDITIONS, what_moved
from csilcsl_widgets.present.screens import screen_findings

WIDTH = 100
MOST_EXPERIMENTS = 5
MOST_STATES = 12
SIGNS = {"up": "+", "down": "-", "spread": "~", "still": ".", "unknown": "?"}
_UNCHECKED = {"verdict": "unchecked", "reason": ""}
ARROWS = str.maketrans({"⇄": "<=>", "→": "->", "—": "--", "↔": "<->"})


def as_text(
    study: cl.Study,
    grades: pd.DataFrame | None,
    plan: Iterable[str] = (),
    *,
    predictions: Iterable[Iterable[str]],
    failures: str,
    trust: pd.DataFrame,
    effects: pd.DataFrame,
    curves: pd.DataFrame,
    responses: pd.DataFrame,
) -> str:
    """All that follows the `opening`."""
    sizes = _curves(curves), _effect_sizes(effects[~effects.effect.isin(curves.effect)])
    sections = [
        [wrapped(failures, 0)] * bool(failures),
        *_edge_sections(study, trust),
        *(_screen(study) if study.data.is_screen else ()),
        *predictions,
        _responses(responses, study),
        *(() if study.data.is_screen else sizes),  # Its fold changes say the same.
        () if grades is None else _grades(grades),
        _next_experiments(study.recommend()),
        plan,
        _assumptions(study),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def opening(study: cl.Study) -> str:
    """What is known before any check is made."""
    edges = [
        f"{pair.cause} {sign.translate(ARROWS)} {pair.effect} ({belief:.2f})"
        for pairs in grouped_pairs(study.rounds[-1], study.data).values()
        for pair, (sign, belief) in zip(pairs, map(stated, pairs), strict=True)
        if study.target in (pair.cause, pair.effect)
    ]
    return "\n".join(
        [*_heading(study), f"At the target: {', '.join(edges) or 'no likely edge'}", ""]
    )


def _screen(study: cl.Study) -> Iterator[Iterable[str]]:
    found = screen_findings(study)
    for table in found["tables"]:
        rows = pd.DataFrame(table["rows"]).map(lambda text: text.translate(ARROWS))
        shown = [indented(rows, index=False), wrapped(table["caption"], 4)] if len(rows) else []
        yield [table["title"], *(shown or ["  none found"])]
    for title, sentences in found["sections"].items():
        yield [title, *map(wrapped, sentences)]


def _heading(study: cl.Study) -> Iterator[str]:
    last = study.rounds[-1]
    conditions = len(set(study.data.condition_of_row.tolist()))
    under = f"{conditions:,} conditions" if conditions > 1 else "one condition"
    yield f"Target: {study.target}"
    yield f"Round {last.number}: {last.rows:,} rows under {under}"
    yield f"Local set: {', '.join(last.posterior.nodes)}"
    for title, names in ("Entered", last.entered), ("Left", last.left):
        if names:
            yield f"{title} in this round: {', '.join(names)}"
    before = f" (was {study.rounds[-2].target_entropy:.2f})" if last.number else ""
    yield f"Entropy of the target's edges: {last.target_entropy:.2f} nats{before}"


def _edge_sections(study: cl.Study, trust: pd.DataFrame) -> Iterator[list[str]]:
    for title, pairs in grouped_pairs(study.rounds[-1], study.data).items():
        lines, order = [], [*VERDICTS, _UNCHECKED["verdict"]]
        checked = [(pair, check_of(pair, trust, "->") or _UNCHECKED) for pair in pairs]
        for pair, check in sorted(checked, key=lambda each: order.index(each[1]["verdict"])):
            sign, belief = stated(pair)
            line = f"  {belief:.2f}  {pair.cause} {sign.translate(ARROWS)} {pair.effect}"
            if pair.sign == "—":
                line += f" (-> {pair.forward:.2f}, <- {pair.backward:.2f})"
            if pair.is_loop:
                line += f" (feedback: -> {pair.forward:.2f}, <- {pair.backward:.2f})"
            if pair.relation == "both":
                line += f", and <-> {pair.confounded:.2f}"
            lines.append(f"{line}  [{check['verdict']}]")
            if check["reason"] and (title != OTHERS or check["verdict"] != "robust"):
                lines.append(wrapped(check["reason"], 8))
        yield [title, *(lines or ["  none found"])]
    if loops := longer_loops(study.rounds[-1].posterior, "->"):
        yield ["Longer loops", *map(wrapped, loops)]


def _assumptions(study: cl.Study) -> Iterator[str]:
    yield "Assumptions"
    yield wrapped(assumptions_of(study.settings, study.data))
    if not study.settings.hidden_causes:
        yield wrapped(
            "If something that you did not measure could drive two of these, add --hidden-causes."
        )
    if not study.settings.feedback:
        yield wrapped("If some of these could feed back on their own causes, add --feedback.")


def _responses(details: pd.DataFrame, study: cl.Study) -> Iterator[str]:
    if not (moved := what_moved(details, study.target, study.data)):
        return
    yield "What moved"
    yield wrapped(moved["summary"])
    heat = pd.DataFrame(
        [[*map(_sign, cells)] for cells in moved["rows"]],
        [cells[0]["condition"] for cells in moved["rows"]],
        moved["variables"],
    )
    yield indented(heat)
    yield wrapped("+ rose, - fell (more signs: further), ~ changed in spread, [ ] was forced", 4)
    others = [cell for cell in moved["listed"] if cell["variable"] != study.target]
    heads = {"condition": "under", "interval": "95% interval", "q_value": "q", "remark": ""}
    shown = [
        "condition",
        "baseline",
        "mean",
        *["fold"] * moved["has_folds"],
        "shift",
        *[*heads][1:],
    ]
    for title, cells in ("The target", moved["target"]), ("Others that moved", others):
        if cells:
            table = pd.DataFrame(cells).set_index("variable").rename_axis(None)
            yield f"  {title}, in {'its' if cells is not others else 'their'} own units"
            yield indented(table[shown].rename(columns=heads))
    yield from _points(details[details.variable == study.target], study)
    if moved["unlisted"] or moved["cut_short"]:
        yield "  These are the surest. --json has every condition and variable."


def _points(cells: pd.DataFrame, study: cl.Study) -> Iterator[str]:
    """The target's replicates, where they are few enough to read."""
    points = response_points(study.data, study.target)
    if len(points) and cells.replicates.max() <= MOST_STATES and len(cells) <= MOST_CONDITIONS:
        yield f"  The replicates of {study.target}"
        texts = (
            points.map(lambda value: figure_text(value, points.std()))
            .groupby(level=0)
            .agg(" ".join)
        )
        for name, batch in zip(cells.condition, cells.batch, strict=True):
            yield wrapped(f"{name}: {texts.get(batch, 'none')}", 4)


def _sign(cell: dict[str, Any]) -> str:
    signs = SIGNS[cell["kind"]] * (1 + int(2 * cell["depth"]) * (cell["kind"] in ("up", "down")))
    return f"[{signs}]" if cell["is_forced"] else signs


def _curves(curves: pd.DataFrame) -> Iterator[str]:
    if len(curves):
        yield "Effects in their own units"
    for (cause, effect), curve in curves.groupby(["cause", "effect"], sort=False):
        heads = [f"do({cause})", f"mean {effect}", "95% interval"]
        yield indented(pd.DataFrame(curve_points(curve), columns=heads), index=False)


def _effect_sizes(effects: pd.DataFrame) -> Iterator[str]:
    if len(effects):
        yield "Effect sizes, with 95% intervals"
    for (cause, effect), rows in effects.groupby(["cause", "effect"], sort=False):
        if rows[["cause_state", "effect_state"]].nunique().max() > MOST_STATES:
            yield from _likeliest_states(rows)
            continue
        cells = [f"{row.estimate:.2f} ({row.low:.2f}-{row.high:.2f})" for row in rows.itertuples()]
        columns = [f"{effect}={state}" for state in rows.effect_state.unique()]
        forced = rows.groupby("cause_state", sort=False).forced_rows.first()
        table = pd.DataFrame(
            [cells[start : start + len(columns)] for start in range(0, len(cells), len(columns))],
            [f"forced to {state}" for state in forced.index],
            columns,
        ).assign(**{"forced rows": forced.to_numpy()})
        yield f"  P({effect} | do({cause}))"
        yield indented(table)


def _likeliest_states(rows: pd.DataFrame) -> Iterator[str]:
    """In place of a table too large to read: where forcing raises a state's chance most."""
    cause, effect = rows.cause.iloc[0], rows.effect.iloc[0]
    gain = rows.estimate - rows.groupby("effect_state").estimate.transform("mean")
    yield f"  P({effect} | do({cause})): the {MOST_STATES} largest effects. --json has the table."
    for row in rows.loc[gain.nlargest(MOST_STATES).index].itertuples():
        yield (
            f"    do({cause}={row.cause_state}): {effect}={row.effect_state} "
            f"{row.estimate:.2f} ({row.low:.2f}-{row.high:.2f})"
        )


def indented(table: pd.DataFrame, index: bool = True) -> str:
    text = table.to_string(line_width=WIDTH - 4, index=index)
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())


def _grades(grades: pd.DataFrame) -> Iterator[str]:
    yield "Against the reference, in the local set and at the target"
    for grade in GRADES:
        edges = [f"{r.cause} -> {r.effect}" for r in grades[grades.grade == grade].itertuples()]
        if "confounded_grade" in grades:
            # A loop has two rows, which say the same of its hidden cause.
            shared = grades[grades.confounded_grade == grade].itertuples()
            pairs = {frozenset((r.cause, r.effect)): f"{r.cause} <-> {r.effect}" for r in shared}
            edges += pairs.values()
        # Textwrap does not break at a no-break space, which keeps each edge on one line.
        listed = ", ".join(edge.replace(" ", "\u00a0") for edge in edges)
        line = f"{len(edges)} {grade}" + (f": {listed}" if edges else "")
        yield wrapped(line, hanging=4).replace("\u00a0", " ")


def _next_experiments(advice: cl.Recommendation) -> Iterator[str]:
    yield "Next experiment"
    reason, cautions = advice_in_words(advice)
    yield wrapped(reason)
    for rank, (name, score) in enumerate(list(advice.scores.items())[:MOST_EXPERIMENTS], 1):
        yield f"  {rank}. {name} (score {score:.3f})"
    for caution in cautions:
        yield wrapped(f"Caution: {caution}")


def wrapped(text: str, indent: int = 2, hanging: int = 0) -> str:
    first, later = " " * indent, " " * (indent + hanging)
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
