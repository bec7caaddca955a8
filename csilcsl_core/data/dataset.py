"""Rows of discrete measurements: all that the learner ever sees."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from csilcsl_core.errors import InputError, unknown_name

from .coding.batches import fitted, labelled, shared_names
from .coding.binning import DEFAULT_BINS, Bins
from .coding.censoring import with_limits
from .coding.columns import MISSING, Coding
from .coding.corrections import Corrections, LeftOut, file_names
from .coding.counts import WIDE
from .coding.grouping import design_notes, grouping_remarks
from .coding.intake import frame_table, take_in
from .coding.numerals import number
from .coding.options import (
    Columns,
    Conditions,
    InterventionColumn,
    Missing,
    Observed,
    Options,
    Treatments,
)
from .coding.planned import measured, only_measured
from .coding.remarks import remarks
from .coding.repeats import Repeat, find_repeats, repeat_notes
from .coding.scheme import Scheme, code_table, with_bins, with_drops, with_names
from .coding.table import Column, Rows, Table, check_size
from .coding.units import doubt_about_units
from .coding.unnamed import check_said
from .conditions import Condition, pooled
from .copies import copy_notes, find_copies
from .matrix import Matrix

DESCRIBED = "column", "kind", "states", "counts", "missing", "cut points"


@dataclass(frozen=True)
class Extent:
    """Where a dataset ended. Joining only appends, so this is enough to get it back."""

    rows: int
    states: Mapping[str, tuple[str, ...]]
    conditions: int
    notes: tuple[str, ...]
    scheme: Scheme | None
    conditions_as_read: int


class Dataset:
    """An immutable table of coded rows, each with the condition it was measured under.

    A condition says what was forced, if anything. Make a dataset with `read_data`,
    `Dataset.from_frame` or `Network.sample`. The constructor takes rows that are already coded,
    and does not check them.

    Parameters
    ----------
    states : mapping of str to tuple of str
        Each variable's states, lowest first.
    codes : ndarray of shape (variables, rows)
        Each cell's state, by its number. A missing value is -1.
    conditions : sequence of Condition
        The conditions that the rows were measured under.
    condition_of_row : ndarray of shape (rows,)
        Each row's place in `conditions`.
    notes : sequence of str, optional
        What the reader changed.

    Attributes
    ----------
    variables : tuple of str
        The names of the columns in use.
    states : mapping of str to tuple of str
        Each variable's states.
    cardinalities : ndarray of int
        The number of states of each variable.
    real : ndarray of bool
        Which variables are measured numbers. `values` gives them as read.
    counts : ndarray of bool
        Which of those are counts.
    size_of_row : ndarray of float, or None
        What each row's counts are out of, as a multiple of the median row's.
    is_screen : bool
        Whether the rows are cells with many genes, and each condition knocks some genes out.
    copies : tuple of tuple of str
        Groups of variables that say the same in every row, as one measurement in two units does.
    codes, conditions, condition_of_row
        As given, and read-only.
    unit_of_row, block_of_row, guide_of_row : ndarray of int, or None
        A number for each row's unit, its block and its guide. None if the rows have none.
    notes : tuple of str
        What was dropped, merged or binned, and what these rows cannot tell.

    Examples
    --------
    >>> frame = pd.DataFrame({"rain": ["no", "yes"], "wet": ["no", "yes"], "do": ["", "rain"]})
    >>> data = Dataset.from_frame(frame, intervention_column="do")
    >>> len(data), data.variables, data.states["wet"]
    (2, ('rain', 'wet'), ('no', 'yes'))
    """

    def __init__(
        self,
        states: Mapping[str, tuple[str, ...]],
        codes: NDArray[np.int16],
        conditions: Sequence[Condition],
        condition_of_row: NDArray[np.int32],
        notes: Sequence[str] = (),
        _source: tuple[Table, Scheme] | None = None,
        _picked: Rows | None = None,
    ) -> None:
        self._states = dict(states)
        self._column_of = {name: column for column, name in enumerate(states)}
        self.variables = tuple(states)
        self.cardinalities = np.array([len(labels) for labels in states.values()], np.int64)
        self.codes = np.ascontiguousarray(codes, np.int16)
        self.conditions = tuple(conditions)
        self.condition_of_row = np.ascontiguousarray(condition_of_row, np.int32)
        self._notes = tuple(notes)
        # The values as read, and which of their rows these are. Simulated rows have none.
        self._source, self._picked = _source, _picked
        self.codes.flags.writeable = self.condition_of_row.flags.writeable = False

    @classmethod
    def from_codes(
        cls,
        states: Mapping[str, tuple[str, ...]],
        codes: NDArray[np.int16],
        do: Mapping[str, str | None] | None = None,
    ) -> Self:
        """Rows of one condition, from state numbers laid out as [variable, row]."""
        condition = Condition(tuple(sorted((do or {}).items())))
        return cls(states, codes, [condition], np.zeros(codes.shape[1], np.int32))

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        intervention_column: InterventionColumn = None,
        *,
        conditions: Conditions = None,
        missing: Missing = None,
        bins: Bins = DEFAULT_BINS,
        rename: Mapping[str, str] | None = None,
        drop: str | Iterable[str] = (),
        like: "Dataset | None" = None,
        observed: Observed = None,
        treatments: Treatments = None,
        dose: str | None = None,
        unit: Columns = None,
        block: Columns = None,
        long: Sequence[str] | None = None,
        size: str | None = None,
        guide: str | None = None,
    ) -> Self:
        """Code a DataFrame as `read_data` codes a file.

        Parameters
        ----------
        frame : DataFrame
            One column for each variable. A categorical column declares its states.
        intervention_column, conditions, missing, bins, rename, drop, like, observed
            As in `read_data`.
        treatments, dose, unit, block, long, size, guide
            As in `read_data`.
        """
        options = Options(
            intervention_column=intervention_column,
            conditions=conditions,
            missing=missing,
            bins=bins,
            rename=rename,
            drop=drop,
            like=scheme_of(like),
            observed=observed,
            treatments=treatments,
            dose=dose,
            unit=unit,
            block=block,
            long=long,
            size=size,
            guide=guide,
        )
        return cls(*take_in([frame_table(frame)], options))

    @staticmethod
    def from_anndata(
        cells: Any,
        intervention_column: InterventionColumn = None,
        *,
        observed: Observed = None,
        guide: str | None = None,
        block: Columns = None,
        size: str | None = None,
        layer: str | None = None,
        treatments: Treatments = None,
        unit: Columns = None,
        like: "Dataset | None" = None,
    ) -> "Dataset":
        """A single-cell screen. Its matrix is never made dense as a whole.

        Parameters
        ----------
        cells : AnnData
            With raw counts: dense, sparse, backed on disk or in a Dask array.
        intervention_column : str or False, optional
            The column of `obs` with the gene that each cell's guide aims at, or several, as in
            `A+B`. A label that is no gene of `var` is a treatment with an unmeasured target.
            By default, one with a name such as `gene` or `perturbation`. False if there is none.
        observed : str or list of str, optional
            The labels of the control cells. By default, those that look like "non-targeting".
        guide, block, size, unit : str, optional
            Columns of `obs`, as in `read_data`.
        layer, treatments, like
            As in `read_data`.
        """
        from .reading.annotated import screen_of  # which builds on this class

        options = Options(
            intervention_column=intervention_column,
            observed=observed,
            guide=guide,
            block=block,
            size=size,
            treatments=treatments,
            unit=unit,
            like=scheme_of(like),
        )
        return screen_of(cells, options, layer)

    @property
    def states(self) -> Mapping[str, tuple[str, ...]]:
        return MappingProxyType(self._states)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was dropped, merged or binned, and what these rows cannot tell."""
        used = [self.conditions[place] for place in np.unique(self.condition_of_row)]
        found = [*remarks(self._states, self.codes, used), *copy_notes(self.copies)]
        groups = self.unit_of_row, self.block_of_row
        found += design_notes(self._scheme().design, *groups)
        found += grouping_remarks(self.conditions, self.condition_of_row, *groups)
        return tuple(dict.fromkeys([*self._notes, *repeat_notes(self._repeats), *found]))

    @cached_property
    def unit_of_row(self) -> NDArray[np.int32] | None:
        """A number for each row's animal, sample or user. A row that names none has its own."""
        return self._of_these_rows(self._source[1].units(self._source[0]) if self._source else None)

    @cached_property
    def block_of_row(self) -> NDArray[np.int32] | None:
        """A number for each row's day, plate or site. Rows that name none have their file's."""
        return self._of_these_rows(
            self._source[1].blocks(self._source[0]) if self._source else None
        )

    @cached_property
    def guide_of_row(self) -> NDArray[np.int32] | None:
        """A number for each row's guide, or -1 if it names none."""
        if not self._source or not (name := self._source[1].design.guide):
            return None
        guides = self._source[1].readings(self._source[0], name).as_text().picks
        return self._of_these_rows(guides.astype(np.int32))

    @property
    def _guide_names(self) -> tuple[str, ...]:
        assert self._source
        table, scheme = self._source
        return scheme.readings(table, scheme.design.guide or "").as_text().texts

    @cached_property
    def size_of_row(self) -> NDArray[np.float64] | None:
        """What each row's counts are out of, as a multiple of the median row's."""
        if self._source and self._source[1].design.size and len(self):
            table, scheme = self._source
            sizes = scheme.sizes(table if self._picked is None else table.take(self._picked))
        elif self.counts.sum() >= WIDE and len(self):
            sizes = self._cells[0].totals().of_row.clip(1)
        else:
            sizes = None
        return None if sizes is None else sizes / np.median(sizes)

    @cached_property
    def counts(self) -> NDArray[np.bool_]:
        """Which of `variables` are counts."""
        codings = self._scheme().codings
        return self.real & np.array([codings[name].counts for name in self.variables], np.bool_)

    @cached_property
    def is_screen(self) -> bool:
        """Whether the rows are cells with many genes, and each condition knocks some genes out."""
        is_wide = self.counts.sum() >= (1 if self._scheme().design.guide else WIDE)
        return bool(is_wide) and not any(
            c.dose or any(dict(c.do).values()) for c in self.conditions
        )

    @property
    def _is_gene(self) -> NDArray[np.bool_]:
        return self.counts

    @cached_property
    def _cells(self) -> tuple[Matrix, NDArray[np.int32]]:
        """A sparse matrix with a column for each variable, 0 but for counts, and its rows here."""
        values = np.zeros((len(self), len(self.variables)), np.float32)
        for column in np.flatnonzero(self.counts).tolist():
            values[:, column] = np.nan_to_num(self.values([column])[0]).clip(0)
        return Matrix.of(values), np.arange(len(self), dtype=np.int32)

    def _of_these_rows(self, codes: NDArray[np.int32] | None) -> NDArray[np.int32] | None:
        if codes is not None:
            codes = codes if self._picked is None else codes[self._picked]
            codes.flags.writeable = False
        return codes

    @cached_property
    def _repeats(self) -> list[Repeat]:
        return find_repeats(*self._as_read()) if self._source else []

    @cached_property
    def copies(self) -> tuple[tuple[str, ...], ...]:
        """Groups of variables that say the same in every row. A batch can split a group."""
        overwritten = np.zeros((len(self.variables), len(self.conditions)), np.bool_)
        for place, condition in enumerate(self.conditions):
            overwritten[[self.index(name) for name, level in condition.do if level], place] = True
        groups = find_copies(self.codes, self.real, overwritten, self.condition_of_row, self.values)
        return tuple(tuple(self.variables[column] for column in group) for group in groups)

    def __len__(self) -> int:
        return self.codes.shape[1]

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        coded = self._states, self.codes, self.conditions, self.condition_of_row
        return type(self), (*coded, self._notes, self._source, self._picked)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} rows and {len(self.variables):,} variables>"

    def index(self, name: str) -> int:
        """The row of `codes` that holds this variable."""
        if not isinstance(name, str) or name not in self._column_of:
            raise self._unknown("variable", name)
        return self._column_of[name]

    @cached_property
    def real(self) -> NDArray[np.bool_]:
        """Which of `variables` are measured numbers, of which the states are only bins."""
        codings = self._scheme().codings
        return np.array([bool(codings[name].cuts) for name in self.variables], np.bool_)

    def values(self, columns: Sequence[int] | NDArray[np.int64]) -> NDArray[np.float64]:
        """These variables as numbers, laid out as [variable, row], with NaN in the gaps.

        Numbers are as read, whatever level was intended. Other labels give their state's place.
        A value past a limit of detection gives that limit: see `censored`.
        """
        found = np.empty((len(columns), len(self)))
        for row, column in zip(found, columns, strict=True):
            name = self.variables[column]
            if self._source and self.real[column]:
                row[:] = self._with_limits(name)[0]
            else:
                row[:] = np.append(self._state_values(column), np.nan)[self.codes[column]]
        found[np.isinf(found)] = np.nan
        return found

    def _state_values(self, column: int) -> NDArray[np.float64]:
        """Of a variable that is not binned: each state, as `values` has it."""
        numbers = np.array([*map(number, self._states[self.variables[column]])])
        return numbers if np.isfinite(numbers).all() else np.arange(len(numbers), dtype=np.float64)

    def censored(self, columns: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int8]:
        """As [variable, row]: -1 below a limit of detection, 1 above one, and else 0."""
        found = np.zeros((len(columns), len(self)), np.int8)
        for row, column in zip(found, columns, strict=True):
            if self._source and self.real[column]:
                values, sides = self._with_limits(self.variables[column])
                row[:] = sides * np.isfinite(values)
        return found

    def _with_limits(self, name: str) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
        assert self._source
        table, scheme = self._source
        values, sides = with_limits(scheme.readings(table, name))
        rows = slice(None) if self._picked is None else self._picked
        return values[rows], sides[rows]

    def forced_mask(self, columns: Sequence[int] | NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether each of these variables was forced in each row, as [variable, row]."""
        distinct, places = np.unique(np.asarray(columns, np.int64), return_inverse=True)
        row_of = {self.variables[column]: row for row, column in enumerate(distinct.tolist())}
        forced = np.zeros((len(distinct), len(self.conditions)), np.bool_)
        for place, condition in enumerate(self.conditions):
            forced[[row_of[name] for name in condition.forced if name in row_of], place] = True
        return forced[places].take(self.condition_of_row, axis=1)

    def take(self, rows: Rows) -> Self:
        """Some of the rows, with the same coding."""
        picked = None
        if self._source:
            picked = np.arange(len(self._source[0]), dtype=np.int32)
            picked = (picked if self._picked is None else picked[self._picked])[rows]
        coded = self._states, self.codes[:, rows], self.conditions, self.condition_of_row[rows]
        some = type(self)(*coded, self._notes, self._source, picked)
        if vars(self).get("unit_of_row") is not None:  # A resample has numbered them anew.
            some.unit_of_row = vars(self)["unit_of_row"][rows]
        return some

    def resampled(self, rng: np.random.Generator) -> Self:
        """As many units, or else rows, drawn with replacement within each condition."""
        units = np.arange(len(self)) if self.unit_of_row is None else self.unit_of_row
        _, first, sizes = np.unique(units, return_index=True, return_counts=True)
        begun = self.condition_of_row[first]
        alike = np.split(np.argsort(begun, kind="stable"), np.bincount(begun).cumsum()[:-1])
        drawn = np.concatenate([rng.choice(each, len(each)) for each in alike])
        copy = np.repeat(np.arange(len(drawn), dtype=np.int32), sizes[drawn])
        places = np.arange(len(copy)) + (sizes.cumsum()[drawn] - sizes[drawn].cumsum())[copy]
        sample = self.take(np.argsort(units, kind="stable")[places])
        sample.unit_of_row = None if self.unit_of_row is None else copy
        return sample

    def join(self, later: "Dataset", *, repeats: bool = False, same_units: bool = False) -> Self:
        """These rows followed by a later batch, whose values as read are coded like them.

        Parameters
        ----------
        later : Dataset
            The batch. Its rows that repeat these, more than chance would make them, are left out
            with a note. If none is new, it is refused.
        repeats : bool, default False
            Keep them all.
        same_units : bool, default False
            Take the batch even if its values are so far from these that other units seem likely.
        """
        if not isinstance(later, Dataset):
            raise InputError(f"join() takes a Dataset, not {type(later).__name__}.")
        if later._source and not self._complements(later):
            if (long := self._scheme().design.long) and later._scheme().codings.keys() >= {*long}:
                later = Dataset(*code_table(*fitted(*later._as_read(), self._scheme()), later=True))
            kept = measured(*fitted(*later._as_read(), self._scheme()))
            if not kept.all():
                later = Dataset(*code_table(*only_measured(*later._as_read(), kept), later=True))
            if not same_units and (doubt := units_question(later, self)):
                raise InputError(f"{doubt} If not, pass same_units=True.", doubt)
        whole = self._stacked(later)
        # Labels drawn from a network come from no file, and one seed may well draw them twice.
        if repeats or not later._source or self._complements(later):
            return whole
        new = _new_rows(later, whole)
        return whole if new is later else self._stacked(new)

    def _stacked(self, later: "Dataset") -> Self:
        source = None
        if self._source or later._source or self._states != later._states:
            check_size(len(self) + len(later), len(self.variables))
            table, scheme = self._as_read()
            batch, batch_scheme = fitted(*later._as_read(), scheme)
            if later._source and not self._complements(later):
                batch = labelled(batch, {condition.label for condition in table.conditions})
            coded = code_table(batch, batch_scheme, later=True)
            later = Dataset(*coded)
            notes = tuple(dict.fromkeys(scheme.notes + batch_scheme.notes))
            scheme = replace(coded.source[1], notes=notes)
            source = Table.stacked([table, batch], list(scheme.codings)), scheme
            later._notes += shared_names(source[0], scheme, len(table))
        elif self.variables != later.variables:
            order = [later.index(name) for name in self.variables]
            later = Dataset(
                self._states, later.codes[order], later.conditions, later.condition_of_row
            )
        return type(self)(
            later._states,
            np.hstack([self.codes, later.codes]),
            *pooled((part.conditions, part.condition_of_row) for part in (self, later)),
            list(dict.fromkeys(self._notes + later._notes)),
            source,
        )

    def rebin(self, bins: Bins = DEFAULT_BINS) -> Self:
        """The rows binned again from their values as read, all conditions together.

        Parameters
        ----------
        bins : int or mapping, default 3
            A number applies to every binned column. A mapping gives each column that it names a
            number, cut points, or None for one state per value, and brings back any left out.
        """
        table, scheme = self._as_read()
        return type(self)(*code_table(table, with_bins(table, scheme, bins)))

    def rename(self, names: Mapping[str, str]) -> Self:
        """With other names for some columns. Later batches may use the old ones."""
        return type(self)(*code_table(*with_names(*self._as_read(), names)))

    def drop(self, names: str | Iterable[str]) -> Self:
        """Without some columns. Their values are kept, and `rebin` can bring them back."""
        table, scheme = self._as_read()
        return type(self)(*code_table(table, with_drops(scheme, names)))

    def correct(
        self,
        conditions: Mapping[Any, str] | None = None,
        *,
        treatments: Treatments = None,
        remove: str | Iterable[str] = (),
        leave_out: LeftOut = None,
    ) -> Self:
        """With mistakes mended. The states and cut points stay as they are.

        Parameters
        ----------
        conditions : mapping, optional
            What a file really forced, by the file's name. If it holds several conditions, the key
            is the pair of its name and the wrong condition's.
        treatments : mapping of str to str or None, optional
            The right target of a treatment, in all files.
        remove : str or list of str, optional
            Files to take out.
        leave_out : list of int, or mapping of str to them, optional
            Rows to take out, as in `read_data`.
        """
        return self._corrected(
            Corrections(
                conditions=conditions or {},
                treatments=treatments or {},
                remove=remove,
                leave_out=leave_out,
            )
        )[0]

    def _corrected(self, corrections: Corrections) -> tuple[Self, NDArray[np.bool_]]:
        table, scheme, kept = corrections.applied(*self._as_read())
        return type(self)(*code_table(table, scheme)), kept

    @property
    def design(self) -> dict[str, Any]:
        """The options of `from_frame` with which `to_frame` reads back to the same design."""
        scheme = self._scheme()
        design = scheme.design
        targets = {
            each.treatment: None if each.untargeted else str(each) for each in design.treatments
        }
        return {
            "treatments": targets or None,
            "observed": scheme.observed,
            "dose": self._unused(design.dose or "dose") if self._has_doses else None,
            "unit": design.unit or False,
            "block": design.block,
            **{role: name for role in ("size", "guide") if (name := getattr(design, role))},
        }

    @property
    def _has_doses(self) -> bool:
        return any(each.dose for each in self.conditions)

    def _unused(self, name: str) -> str:
        while name in self._states or name in self._scheme().design.roles:
            name += "_"
        return name

    def describe(self) -> pd.DataFrame:
        """One row per column.

        Its kind is "labels", "binned", "constant", "left out", or its role: "unit", "block",
        "size" or "guide".
        """
        rows: list[tuple[object, ...]] = []
        for name, coding in self._scheme().codings.items():
            if coding.left_out:
                rows.append((name, coding.kind, (), (), 0, ()))
                continue
            codes, size = self.codes[self._column_of[name]], len(coding.states)
            gaps, *counts = np.bincount(codes - MISSING, minlength=size + 1).tolist()
            kind = "binned" if coding.cuts else "labels" if size > 1 else "constant"
            rows.append((name, kind, coding.states, tuple(counts), gaps, coding.cuts or ()))
        return pd.DataFrame(rows, columns=list(DESCRIBED))

    def to_frame(self) -> pd.DataFrame:
        """Categorical columns, a column `do` if any row was treated, and those of `design`."""
        columns: dict[str, Any] = {
            name: pd.Categorical.from_codes(codes, self._states[name])
            for name, codes in zip(self.variables, self.codes, strict=True)
        }
        design = self._scheme().design
        if design.treatments or self._has_doses or not all(c.is_control for c in self.conditions):
            given = [c.treatment * bool(design.treatments) or str(c) for c in self.conditions]
            columns[self._unused("do")] = np.array(given, object)[self.condition_of_row]
        if dose := self.design["dose"]:
            doses = np.array([each.dose for each in self.conditions], object)
            columns[dose] = doses[self.condition_of_row]
        for name in design.roles:
            table = self._as_read()[0]
            read = self._scheme().readings(table, name).as_text()
            cells = np.array([*read.texts, None], object)[read.picks]
            if name in design.block:  # Rows that name no block have their file's.
                files = np.array(file_names(table), object)[table.condition_of_row]
                cells = np.where(read.picks < 0, files, cells)
            columns[name] = cells
        return pd.DataFrame(columns)

    def _complements(self, other: "Dataset") -> bool:
        """Whether these and `other` are different rows of one table."""
        if other._source is not self._source or self._picked is None or other._picked is None:
            return False
        return not np.isin(np.asarray(other._picked), np.asarray(self._picked)).any()

    def _unknown(self, kind: str, name: object) -> InputError:
        coding = self._scheme().codings.get(str(name))
        if coding and coding.left_out and name in self._scheme().design.roles:
            return InputError(
                f"{name!r} is no variable, since {coding.left_out}. To make it one, read the table "
                "with another role for it, such as unit=False.",
                f"{name!r} is no variable, since {coding.left_out}. Give it another role.",
            )
        if coding and coding.left_out:
            cause = f"The {kind} {name!r} is left out: {coding.left_out.rstrip('.')}. To keep it,"
            return InputError(
                f"{cause} set its bins: {{{name!r}: 3}}, or {{{name!r}: None}} for one state per "
                "value.",
                f"{cause} give it a number of bins, or “none” for one state per value.",
            )
        return unknown_name(kind, name, self.variables)

    def _scheme(self) -> Scheme:
        if self._source:
            return self._source[1]
        return Scheme({name: Coding(states) for name, states in self._states.items()})

    def _as_read(self) -> tuple[Table, Scheme]:
        if self._source:
            table, scheme = self._source
            return table if self._picked is None else table.take(self._picked), scheme
        columns = {
            name: Column(codes, states, declared=True)
            for codes, (name, states) in zip(self.codes, self._states.items(), strict=True)
        }
        return Table(columns, self.conditions, self.condition_of_row), self._scheme()

    def _extent(self) -> Extent:
        scheme, read = (self._source[1], self._source[0].conditions) if self._source else (None, ())
        return Extent(len(self), self._states, len(self.conditions), self._notes, scheme, len(read))

    def _back_to(self, extent: Extent) -> Self:
        """The dataset that had this extent, before later batches were joined to it."""
        rows, source = slice(extent.rows), None
        if extent.scheme:
            table = self._as_read()[0].take(rows)
            conditions = table.conditions[: extent.conditions_as_read]
            columns = {name: table.columns[name] for name in extent.scheme.codings}
            source = replace(table, columns=columns, conditions=conditions), extent.scheme
        conditions = self.conditions[: extent.conditions]
        coded = extent.states, self.codes[:, rows], conditions, self.condition_of_row[rows]
        return type(self)(*coded, extent.notes, source)


def roles_of(data: Dataset) -> dict[str, str]:
    """The role of each column that is no variable, in the words of `proposed_roles`."""
    scheme = data._scheme()
    design = scheme.design
    roles = {name: "left out" for name, each in scheme.codings.items() if each.left_out}
    roles |= dict.fromkeys(design.unit or (), "unit") | dict.fromkeys(design.block, "block")
    roles |= dict(zip(design.long, ("names", "values"), strict=False))
    given = {scheme.intervention_column: "treatment", design.dose: "dose"}
    given |= {design.size: "size", design.guide: "guide"}
    return roles | {name: role for name, role in given.items() if name}


def renames_of(data: Dataset) -> Mapping[str, str]:
    """The present name of each column that had another."""
    return data._scheme().renamed


def conditions_by_file(data: Dataset) -> dict[str, dict[str, int]]:
    """The rows of each condition in each file, by the names that `Dataset.correct` takes."""
    table = data._as_read()[0]
    counts = np.bincount(table.condition_of_row, minlength=len(table.conditions)).tolist()
    found: dict[str, dict[str, int]] = {}
    for file, each, count in zip(file_names(table), table.conditions, counts, strict=True):
        if count:
            own = found.setdefault(file, {})
            own[each.name] = own.get(each.name, 0) + count
    return found


def check_conditions(data: Dataset) -> None:
    """Refuse to learn from rows of which it is not clear what they forced."""
    if data._source:
        check_said(*data._source)


def units_question(rows: Dataset, earlier: Dataset | None = None) -> str:
    """What to ask if a file of `rows` seems to be in other units than `earlier`, or the rest."""
    first = rows if earlier is None else earlier
    if not first.real.any() or first.is_screen:
        return ""
    table, scheme = first._as_read()
    batch = table if earlier is None else fitted(*rows._as_read(), scheme)[0]
    file_of_row = batch.file_of_row()
    if len(files := pd.unique(file_of_row).tolist()) == 1:
        return "" if earlier is None else doubt_about_units([batch], table, scheme)
    if earlier is None:  # The first that has controls sets the units.
        controls = np.array([each.is_control for each in table.conditions])[table.condition_of_row]
        files.remove(usual := file_of_row[controls.argmax()])
        table = table.take(file_of_row == usual)
    return doubt_about_units([batch.take(file_of_row == k) for k in files], table, scheme)


def without_repeats(rows: Dataset, earlier: Dataset | None = None) -> Dataset:
    """`rows` less those that repeat `earlier`, or an earlier file among them, with a note."""
    return _new_rows(rows, rows if earlier is None else earlier._stacked(rows))


def _new_rows(rows: Dataset, whole: Dataset) -> Dataset:
    """The same for `rows` that end `whole`."""
    start = len(whole) - len(rows)
    repeats = [each for each in whole._repeats if each.is_certain and each.rows[0] >= start]
    if not repeats:
        return rows
    kept = np.ones(len(rows), np.bool_)
    for repeat in repeats:
        kept[repeat.rows - start] = False
        if not start and len(repeat.rows) == repeat.size:
            raise InputError(f"{repeat}, and would count twice. Give only new rows.")
    if not kept.any():
        plain = (
            f"The study already holds these rows. {repeats[0]}, and would count twice. "
            "Give only new rows."
        )
        raise InputError(f"{plain} If they are new, pass repeats=True.", plain)
    table, scheme = rows._as_read()
    notes = (*scheme.notes, *(f"{repeat}. Only the new rows are used." for repeat in repeats))
    return Dataset(*code_table(table.take(kept), replace(scheme, notes=notes), start > 0))


def scheme_of(like: Dataset | None) -> Scheme | None:
    if not isinstance(like, Dataset | None):
        raise InputError(f"like must be a Dataset, such as study.data, not {type(like).__name__}.")
    return None if like is None else like._scheme()
