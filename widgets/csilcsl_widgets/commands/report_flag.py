"""`--report`, for the commands that make one study."""

import argparse
from collections.abc import Iterable
from typing import Any

import csilcsl_core as cl
from csilcsl_core.support import check_writable, write_atomically

from .table_flags import same_file


def add(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--report", metavar="FILE.html", help="Write a report: one page that works offline."
    )


def check(options: argparse.Namespace, inputs: Iterable[str]) -> None:
    """Called before the work, so that a bad path costs no time."""
    path = options.report
    if path is None:
        return
    if not path.lower().endswith(".html"):
        raise cl.InputError(f"A report is a web page: end {path!r} in .html.")
    if any(same_file(path, each) for each in inputs):
        raise cl.InputError(f"--report would overwrite the input {path!r}. Choose another name.")
    check_writable(path)


def write(path: str | None, study: cl.Study, **findings: Any) -> None:
    if path is not None:
        from csilcsl_widgets.output.report import (
            report_bytes,  # Most runs never need the templates.
        )

        write_atomically(path, report_bytes(study, **findings))
