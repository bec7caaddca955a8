"""What `compare` and `reproduce` share: their flags, and tables as JSON, CSV and one page."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

import csilcsl_core as cl
from csilcsl_core.findings import as_csv
from csilcsl_widgets.assets import stylesheet
from csilcsl_widgets.present.figures import Figure

Block: TypeAlias = str | pd.DataFrame | Figure

CHART_CONFIG = {"displayModeBar": False, "showSendToCloud": False, "typesetMath": False}


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes to run on (default: one per core)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write CSV files and a page of charts here"
    )


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values. JSON has no NaN, so a gap is None."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def make_folder(folder: Path | None) -> None:
    """Called before the work, so that a bad path costs no time."""
    if folder is not None:
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    with _writing(path):
        path.write_bytes(as_csv(frame))


def write_page(path: Path, title: str, lead: str, sections: Mapping[str, Sequence[Block]]) -> None:
    """One HTML file of paragraphs, tables and charts that needs no network."""
    from plotly.io import to_html

    parts, charts = [f"<h1>{escape(title)}</h1><p>{escape(lead)}</p>"], 0
    for heading, blocks in sections.items():
        parts.append(f"<section><h2>{escape(heading)}</h2>")
        for block in blocks:
            if isinstance(block, str):
                parts.append(f"<p>{escape(block)}</p>")
            elif isinstance(block, pd.DataFrame):
                parts.append(block.to_html(border=0, float_format="{:.3f}".format))
            else:
                charts += 1
                # plotly's own id is random, and one seed must give the same bytes.
                options = {"div_id": f"chart-{charts}", "include_plotlyjs": charts == 1}
                options |= {"default_height": block["layout"]["height"], "config": CHART_CONFIG}
                parts.append(to_html(block, full_html=False, validate=False, **options))
        parts.append("</section>")
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{stylesheet('results_page.css')}</style>"
    )
    page = (
        f'<!doctype html>\n<html lang="en">{head}<main class="csi">{"".join(parts)}</main></html>'
    )
    with _writing(path):
        path.write_text(page, encoding="utf-8", newline="\n")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cl.InputError(
            f"Cannot write to {str(path)!r}: {error.strerror}. Give --out another folder."
        ) from error
