"""What comes of reading the files as the user has chosen: rows or a problem, and proposals."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import csilcsl_core as cl
from csilcsl_core.data import (
    Outline,
    Sheet,
    meanings,
    outline,
    roles_of,
    sheet_titles,
    sounds_like_a_control,
    units_question,
)
from csilcsl_widgets.model.uploads import Upload

from .reading import CONTROL, LEFT_OUT, OF_ONE_COLUMN, VARIABLE, Reading


@dataclass(frozen=True, eq=False)
class Preview:
    """Files give either `data` or a `problem`. Either way they stay, with the choices."""

    reading: Reading = field(default_factory=Reading)
    data: cl.Dataset | None = None
    problem: str | None = None
    headers: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    doubt: str = ""
    """A question about a file's units, to be answered before its rows are used."""
    outline: Outline | None = None
    """Of all the files together, or None if one of them is no table."""
    labels: Mapping[str, str | None] = field(default_factory=dict)
    """What each name of a treatment forces, or None while it needs a target."""

    @property
    def layers(self) -> tuple[str, ...] | None:
        """None unless the files are AnnData."""
        return self.outline.layers if self.outline else None

    @property
    def proposed(self) -> Mapping[str, str]:
        """The roles that the reader would give to columns that the user has given none."""
        if self.outline is None or self.reading.declines_roles:
            return {}
        given = self.reading.roles
        taken = {*given.values()}.intersection(OF_ONE_COLUMN)
        return {h: r for h, r in self.outline.roles.items() if h not in given and r not in taken}

    @property
    def bad_row(self) -> tuple[int, int] | None:
        """The place of the file and the row that the problem names, if leaving it out may help."""
        if self.problem and None not in self.labels.values():
            for place, file in enumerate(self.reading.files):
                if rows := re.findall(rf"in row ([\d,]+) of {re.escape(file.name)}", self.problem):
                    return place, int(rows[-1].replace(",", ""))
        return None

    @property
    def unsaid(self) -> list[tuple[int, str]]:
        """The place and name of each file whose rows would count as observed only by default."""
        if self.data is None:
            return []
        files = self.reading.files
        forced = {each.label for each in self.data.conditions if each.treatment or each.do}
        return [
            (place, file.name)
            for place, (file, text) in enumerate(zip(files, self.reading.conditions, strict=True))
            if not text and not (file.name in forced if len(files) > 1 else forced)
        ]


def preview(
    reading: Reading, like: cl.Dataset | None = None, last: Preview | None = None
) -> Preview:
    """Read the files, as a later batch if there are rows that they must be `like`.

    The `last` preview spares outlining the same files again.
    """
    if not reading.files:
        return Preview()
    same = last is not None and _cells_of(last.reading) == _cells_of(reading)
    sheets = last.sheets if last and same else _sheets(reading.files)
    found = last.outline if last and same else _outline(reading)
    if found and found.layers is not None:
        return _of_a_screen(reading, found, like)
    columns = found.labels if found else {}
    inherited = {} if like is None else roles_of(like)
    roles = {role: header for header, role in (inherited | dict(reading.roles)).items()}
    # The names in a long table are columns too.
    headers = (*columns, *columns.get(roles.get("names", ""), ()))
    cells = columns.get(roles.get("treatment", ""), ())
    names = [*headers, *reading.names.values()]
    if found:
        reading = reading.limited_to(headers, sheets, [*cells, *reading.conditions])
    labels = meanings([*cells, *filter(None, reading.conditions)], names, reading.targets, like)
    if controls := [x for x, means in labels.items() if not means and sounds_like_a_control(x)]:
        reading = replace(reading, targets={**reading.targets, **dict.fromkeys(controls, CONTROL)})
        labels = meanings(labels, names, reading.targets, like)
    # A column that only names variables needs no list of treatments.
    if None not in labels.values() and not reading.targets:
        labels = {}
    result = Preview(reading, None, None, (*dict.fromkeys(headers),), sheets, "", found, labels)
    try:
        data = reading.read(like)
    except cl.InputError as error:
        # One unknown label may be a slip, and the reader's message names the nearest.
        if (waiting := [*labels.values()].count(None)) > 1:
            return replace(
                result, problem=f"{waiting:,} treatments need a target. Give them below."
            )
        return replace(result, problem=error.plain)
    header_of = {name: header for header, name in reading.names.items()}
    used = [header_of.get(name, name) for name in data.describe().column]
    used += [header for header in (*reading.roles, *roles_of(data)) if header in columns]
    place = {header: at for at, header in enumerate(headers)}
    headers = tuple(sorted(dict.fromkeys(used), key=lambda h: place.get(h, len(place))))
    doubt = "" if reading.same_units else units_question(data, like)
    return replace(result, data=data, headers=headers, doubt=doubt)


def _of_a_screen(reading: Reading, found: Outline, like: cl.Dataset | None) -> Preview:
    """The columns on show are those of obs. None is a variable, and the likely roles are taken."""
    given = {h: role for h, role in reading.roles.items() if h in found.labels}
    usual = found.roles if like is None else {}
    roles = {h: role for h, role in usual.items() if role not in given.values()} | given
    roles = {h: LEFT_OUT if role == VARIABLE else role for h, role in roles.items()}
    reading = replace(reading, roles=roles, names={}, column_bins={})
    result = Preview(reading, headers=tuple(found.labels), outline=found)
    try:
        used = {h: role for h, role in roles.items() if role != LEFT_OUT}
        data, problem = replace(reading, roles=used).read(like, guessing=False), None
    except cl.InputError as error:
        data, problem = None, error.plain
    # A label is its gene. The list is there only to mark the controls, where none was found.
    labels = found.labels.get(next(iter(reading.headers_as("treatment")), ""), ())
    asks = reading.targets or "control cells" in (problem or "")
    meant = {x: "nothing" if reading.targets.get(x) == CONTROL else x for x in labels if asks}
    return replace(result, data=data, problem=problem, labels=meant)


def _cells_of(reading: Reading) -> tuple[object, ...]:
    return reading.files, reading.sheet, reading.sep, reading.header, reading.encoding


def _outline(reading: Reading) -> Outline | None:
    try:
        parts = [outline(file, **reading.layout()) for file in reading.sources()]
    except cl.InputError:
        return None
    labels: dict[str, tuple[str, ...]] = {}
    for header, own in (pair for part in parts for pair in part.labels.items()):
        labels[header] = tuple(dict.fromkeys((*labels.get(header, ()), *own)))
    return Outline(labels, parts[0].roles, parts[0].layers)


def _sheets(files: Sequence[Upload | Sheet]) -> tuple[str, ...]:
    titles: list[str] = []
    for file in files:
        if isinstance(file, Upload):
            with suppress(cl.InputError):  # Reading it says what is wrong.
                titles += sheet_titles(file.content)
    return tuple(dict.fromkeys(titles))
