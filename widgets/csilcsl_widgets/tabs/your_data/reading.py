"""Uploaded tables, and the user's choices for reading them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import csilcsl_core as cl
from csilcsl_core.data import (
    DEFAULT_BINS,
    EVERY_SHEET,
    UNKNOWN,
    Sheet,
    parse_header,
    roles_of,
    sheets_of,
    without_repeats,
)
from csilcsl_core.errors import unknown_name
from csilcsl_widgets.model import caps
from csilcsl_widgets.model.uploads import Upload, check_size

VARIABLE, LEFT_OUT, CONTROL = "variable", "left out", "control"
OF_ONE_COLUMN = ("treatment", "dose", "names", "values", "guide", "size")
ROLES = (VARIABLE, *OF_ONE_COLUMN, "unit", "block", LEFT_OUT)


@dataclass(frozen=True)
class Reading:
    """The choices are kept as typed, so that a wrong one can be mended. Columns go by header."""

    files: tuple[Upload | Sheet, ...] = ()
    conditions: tuple[str, ...] = ()
    missing: str = ""
    sheet: str = ""
    layer: str = ""
    sep: str = ""
    header: str = ""
    encoding: str = ""
    bins: str = ""
    same_units: bool = False
    names: Mapping[str, str] = field(default_factory=dict)
    column_bins: Mapping[str, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    targets: Mapping[str, str] = field(default_factory=dict)
    """By a label of the treatment column."""
    leave_out: Mapping[str, str] = field(default_factory=dict)
    """The numbers of rows, by a file's name."""
    declines_roles: bool = False

    def with_files(self, files: Sequence[Upload], conditions: Sequence[str] = ()) -> "Reading":
        every = (*self.files, *files)
        check_size(sum(map(len, {file.content for file in every})))
        for place, file in enumerate(files, len(self.files)):
            if first := next((old for old in every[:place] if old.content == file.content), None):
                raise cl.InputError(
                    f"{file.name} is the same as {first.name}, which would count its rows twice. "
                    "Give it once."
                )
        conditions = (*self.conditions, *(conditions or [""] * len(files)))
        return replace(self, files=every, conditions=conditions, same_units=False)

    def without_file(self, place: int) -> "Reading":
        files = self.files[:place] + self.files[place + 1 :]
        conditions = self.conditions[:place] + self.conditions[place + 1 :]
        rest = self.with_choice("leave_out", "", self.files[place].name)
        return replace(rest, files=files, conditions=conditions) if files else Reading()

    def with_every_sheet(self) -> "Reading":
        """With each workbook's sheets in its place, to be given a condition or removed."""
        tables = [
            (table if isinstance(table, Sheet) else file, condition)
            for file, condition in zip(self.files, self.conditions, strict=True)
            for table in (sheets_of(file.opened()) if isinstance(file, Upload) else [file])
        ]
        files, conditions = zip(*tables, strict=True) if tables else ((), ())
        return replace(self, files=files, conditions=conditions, sheet="", leave_out={})

    def with_condition(self, place: int, text: str) -> "Reading":
        conditions = (text if at == place else old for at, old in enumerate(self.conditions))
        return replace(self, conditions=tuple(conditions))

    def with_choice(self, name: str, value: Any, header: str | None = None) -> "Reading":
        """With a choice for the whole table, or for the column `header`. Empty takes it back."""
        if (name, value) == ("sheet", EVERY_SHEET):
            return self.with_every_sheet()
        if name == "roles" and value not in ROLES:
            raise unknown_name("role", value, ROLES)
        if header is not None:
            taken = value if name == "roles" and value in OF_ONE_COLUMN else ""
            others = {h: v for h, v in getattr(self, name).items() if v != taken}
            value = {h: v for h, v in {**others, header: value}.items() if v}
        return replace(self, **{name: value})

    def name_of(self, header: str) -> str:
        return self.names.get(header, header)

    def headers_as(self, *roles: str) -> list[str]:
        return [header for role in roles for header, its in self.roles.items() if its == role]

    def sources(self) -> list[Any]:
        return [file.opened() if isinstance(file, Upload) else file for file in self.files]

    def layout(self) -> dict[str, Any]:
        """The arguments of `read_data` that say where the cells are."""
        return {
            "sheet": self.sheet or None,
            "sep": self.sep or None,
            "header": parse_header(self.header),
            "encoding": self.encoding or None,
        }

    def read(self, like: cl.Dataset | None, *, guessing: bool = True) -> cl.Dataset:
        own, dose, guide, size = (
            next(iter(self.headers_as(role)), None)
            for role in ("treatment", "dose", "guide", "size")
        )
        targets = {label: parse_target(text) for label, text in self.targets.items()}
        markers = [marker.strip() for marker in self.missing.split(",")]
        data = cl.read_data(
            self.sources(),
            own or (None if guessing else False),
            conditions=self.conditions if any(self.conditions) else None,
            missing=markers if self.missing else None,
            bins=parse_bins(self.bins) if self.bins else DEFAULT_BINS,
            rename=self.names,
            drop=[self.name_of(header) for header in self.headers_as(LEFT_OUT)],
            like=like,
            same_units=True,  # The preview asks.
            observed=[label for label, target in targets.items() if target == ""],
            treatments={label: target for label, target in targets.items() if target != ""} or None,
            dose=dose,
            guide=guide,
            size=size,
            layer=self.layer or None,
            unit=self.headers_as("unit") or None,
            block=self.headers_as("block"),
            long=self.headers_as("names", "values"),
            leave_out={name: parse_rows(text) for name, text in self.leave_out.items()},
            **self.layout(),
        )
        if (
            guessing
            and not own
            and any(
                roles_of(data).get(self.name_of(h)) == "treatment"
                for h in self.headers_as(VARIABLE)
            )
        ):
            return self.read(like, guessing=False)
        data = without_repeats(data, like)
        caps.check("rows", len(data) + len(like or ()))
        # A column that the reader set aside comes back by being given states.
        wanted = {*map(self.name_of, self.headers_as(VARIABLE))} if like is None else set()
        bins: dict[str, Any] = dict.fromkeys(wanted & roles_of(data).keys())
        for header, text in self.column_bins.items():
            if self.roles.get(header, VARIABLE) == VARIABLE:
                bins[self.name_of(header)] = parse_bins(text)
        return data.rebin(bins) if bins else data

    def limited_to(
        self, headers: Sequence[str], sheets: Sequence[str], labels: Collection[str]
    ) -> "Reading":
        """Without the choices about columns, sheets and labels that are no longer there."""

        def kept(choices: Mapping[str, Any]) -> dict[str, Any]:
            return {header: each for header, each in choices.items() if header in headers}

        return replace(
            self,
            sheet=self.sheet * (self.sheet in sheets),
            names=kept(self.names),
            column_bins=kept(self.column_bins),
            roles=kept(self.roles),
            targets={label: each for label, each in self.targets.items() if label in labels},
        )


def parse_target(text: str) -> str | None:
    """What a treatment forces, which is nothing for a control, or None if that is unknown."""
    return {CONTROL: "", UNKNOWN: None}.get(text.strip(), text)


def parse_rows(text: str) -> list[int]:
    cells = text.replace(",", " ").split()
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        raise cl.InputError(f"Cannot read the rows {text!r}. Give their numbers, such as 7, 1200.")
    return [*map(int, cells)]


def parse_bins(text: str) -> Any:
    """A number of bins, cut points, or None for one state per value.

    >>> parse_bins("4"), parse_bins("1.5, 10"), parse_bins("10.0"), parse_bins("none")
    (4, [1.5, 10.0], [10.0], None)
    """
    if text.strip().lower() == "none":
        return None
    try:
        return int(text) if text.strip().isdigit() else [float(cut) for cut in text.split(",")]
    except ValueError:
        raise cl.InputError(
            f"Cannot read the bins {text!r}. Give their number, such as 4, cut points such as "
            "1.5, 10 or 10.0, or none for one state per value."
        ) from None
