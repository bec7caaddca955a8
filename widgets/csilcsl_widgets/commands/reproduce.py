"""Run the paper's tables and figures again, and set ours beside them."""

import argparse
import sys
import textwrap

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.comparison import (
    FIGURE_SEEDS,
    PAPER_SPLIT,
    PAPER_TABLES,
    TABLE_SEEDS,
    Reproduction,
)
from csilcsl_widgets import paper_figures
from csilcsl_widgets.comparison_figures import with_margin

from . import output, results

TITLE = "Zhou, Wang, Yao, Li and Zhang (2012), run again"
WIDTH = 100


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seeds",
        type=int,
        metavar="N",
        help=f"how many seeds (default {TABLE_SEEDS} for tables, {FIGURE_SEEDS} for figures)",
    )
    results.add_flags(parser)


def execute(options: argparse.Namespace) -> None:
    results.make_folder(options.out)
    found = cl.reproduce(seeds=options.seeds, jobs=options.jobs)
    frames = {"tables": found.tables, "split": found.split, "curves": found.curves}
    lead, sections = _lead(found), _sections(found)
    if options.json:
        values = {name: results.records(frame) for name, frame in frames.items()}
        print(output.as_json(values | {"notes": found.notes}))
    else:
        print(TITLE, textwrap.fill(lead, WIDTH), sep="\n")
        for heading, blocks in sections.items():
            print(f"\n\n{heading}")
            for block in blocks:
                if isinstance(block, pd.DataFrame):
                    print(f"\n{block.to_string()}")
                elif isinstance(block, str):
                    print(f"\n{textwrap.fill(block, WIDTH)}")
    if options.out:
        for name, frame in frames.items():
            results.write_csv(options.out / f"{name}.csv", frame)
        results.write_page(options.out / "paper.html", TITLE, lead, sections)
        files = ", ".join(f"{name}.csv" for name in frames)
        print(f"Wrote {files} and paper.html in {options.out}", file=sys.stderr)


def _lead(found: Reproduction) -> str:
    tables, figures = (frame["seeds"].max() for frame in (found.tables, found.curves))
    return (
        f"Ours are means ± their 95% margins (seeds: {tables:,} for the tables, {figures:,} for "
        "the figures). The paper's single runs are in brackets."
    )


def _sections(found: Reproduction) -> dict[str, list[results.Block]]:
    sections: dict[str, list[results.Block]] = {
        f"{each.name}: L1 error by observed and forced rows. {each.title}": [
            paper_figures.table(found, each.name),
            paper_figures.table_figure(found, each.name),
            found.notes[each.name],
        ]
        for each in PAPER_TABLES
    }
    split = found.split.set_index(["observed", "forced"])
    printed = split["paper"].map("({:.2f})".format).where(split["paper"].notna(), "")
    sections[f"{PAPER_SPLIT.name}: splitting {PAPER_SPLIT.rows} rows. {PAPER_SPLIT.title}"] = [
        paper_figures.split_figure(found),
        pd.DataFrame({"L1 error": with_margin(split), "paper": printed}),
        found.notes[PAPER_SPLIT.name],
    ]
    sections["Figures 6 and 7: four strategies, and where they stand after the last round"] = [
        paper_figures.strategies_figure(found),
        paper_figures.last_round(found),
        found.notes["Figures 6 and 7"],
    ]
    return sections
