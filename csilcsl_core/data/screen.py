"""A single-cell screen as a `Dataset`. Its matrix stays sparse, and genes are fetched as needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from csilcsl_core.errors import InputError

from .coding.batches import labelled
from .coding.binning import bin_names
from .coding.columns import Coding
from .coding.grouping import design_notes, grouping_remarks
from .coding.scheme import Scheme
from .coding.table import Column, Rows, Table
from .coding.wording import quoted
from .dataset import DESCRIBED, Dataset, Extent
from .matrix import Matrix


@dataclass(frozen=True, eq=False)
class Genes:
    names: tuple[str, ...]
    cuts: NDArray[np.float64]
    """Between low and high, for tables and pictures. NaN for a gene that never varies."""
    counted: bool
    """False for values that were normalised."""

    @cached_property
    def codings(self) -> dict[str, Coding]:
        cuts = [(cut,) * (cut == cut) for cut in self.cuts.tolist()]
        codings = (Coding(bin_names(len(c) + 1), c, counts=self.counted and bool(c)) for c in cuts)
        return dict(zip(self.names, codings, strict=True))


class Screen(Dataset):
    """`obs` has the cells' conditions and the columns of their design. `picked` are rows of it."""

    is_screen = True
    copies = ()
    _repeats = []  # noqa: RUF012 (`join` leaves them out)
    _source: tuple[Table, Scheme]
    _picked: NDArray[np.int32]

    def __init__(
        self,
        matrix: Matrix,
        genes: Genes,
        obs: tuple[Table, Scheme],
        notes: Sequence[str] = (),
        picked: NDArray[np.int32] | None = None,
    ) -> None:
        table, states = obs[0], {name: each.states for name, each in genes.codings.items()}
        picked = np.arange(len(table), dtype=np.int32) if picked is None else picked
        coded = np.zeros((0, 0), np.int16), table.conditions, table.condition_of_row[picked]
        super().__init__(states, *coded, notes, obs, picked)
        self._matrix, self._genes = matrix, genes
        self.codes = _Codes(matrix, picked, genes.cuts)  # type: ignore[assignment]

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self._matrix, self._genes, self._source, self._notes, self._picked)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} cells and {len(self.variables):,} genes>"

    @cached_property
    def notes(self) -> tuple[str, ...]:
        groups = self.unit_of_row, self.block_of_row
        found = design_notes(self._source[1].design, *groups)
        found += grouping_remarks(self.conditions, self.condition_of_row, *groups)
        return tuple(dict.fromkeys([*self._notes, *found]))

    @cached_property
    def real(self) -> NDArray[np.bool_]:
        return self.cardinalities > 1

    @cached_property
    def counts(self) -> NDArray[np.bool_]:
        return self.real & self._genes.counted

    @property
    def _is_gene(self) -> NDArray[np.bool_]:
        return self.real

    @property
    def _cells(self) -> tuple[Matrix, NDArray[np.int32]]:
        return self._matrix, self._picked

    def values(self, columns: Sequence[int] | NDArray[np.int64]) -> NDArray[np.float64]:
        return self._matrix.columns([*map(int, columns)])[:, self._picked].astype(np.float64)

    def censored(self, columns: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int8]:
        return np.zeros((len(columns), len(self)), np.int8)

    def take(self, rows: Rows) -> Self:
        some = type(self)(self._matrix, self._genes, self._source, self._notes, self._picked[rows])
        if vars(self).get("unit_of_row") is not None:
            some.unit_of_row = vars(self)["unit_of_row"][rows]
        return some

    def join(self, later: Dataset, *, repeats: bool = False, same_units: bool = False) -> Self:
        if not isinstance(later, Screen):
            raise InputError("A screen can only be joined by another. Read it from AnnData too.")
        if later.variables != self.variables:
            odd = sorted({*later.variables} ^ {*self.variables})
            raise InputError(
                (f"Only one of the screens has {quoted(odd, 5)}. " if odd else "")
                + "The new cells need the same genes as the earlier ones, in the same order."
            )
        if later._genes.counted != self._genes.counted:
            raise InputError("One screen has counts, and the other normalised values. Give counts.")
        (table, scheme), (new, own) = self._source, later._source
        if [*own.design.roles.items()] != [*scheme.design.roles.items()]:
            raise InputError(
                f"The new cells must name their sizes, guides and blocks as the earlier ones do: "
                f"{quoted(scheme.design.roles) or 'not at all'}."
            )
        held = np.zeros(len(later), np.bool_) if repeats else self._holds(later)
        if held.all():
            plain = "The study already holds these cells, which would count twice. Give new ones."
            raise InputError(f"{plain} If they are new, pass repeats=True.", plain)
        new = labelled(new, {each.label for each in table.conditions})
        design = scheme.design.with_treatments(own.design.treatments)
        obs = Table.stacked([table, new], [*table.columns]), replace(scheme, design=design)
        picked = np.append(self._picked, later._picked[~held] + len(table))
        notes = [*dict.fromkeys(self._notes + later._notes)]
        notes += [f"{held.sum():,} cells were there already, and count once."] * bool(held.any())
        return type(self)(self._matrix.above(later._matrix), self._genes, obs, notes, picked)

    _stacked = join

    def describe(self) -> pd.DataFrame:
        cuts, times = self._genes.cuts, np.bincount(self._picked, None, self._matrix.shape[0])
        high = self._matrix.summed("", partial(_above, cuts), times).astype(np.int64).tolist()
        rows: list[tuple[object, ...]] = [
            (name, "binned", own.states, (len(self) - count, count), 0, own.cuts)
            if own.cuts
            else (name, "constant", own.states, (len(self),), 0, ())
            for (name, own), count in zip(self._genes.codings.items(), high, strict=True)
        ]
        rows += [(name, own.kind, (), (), 0, ()) for name, own in self._source[1].codings.items()]
        return pd.DataFrame(rows, columns=list(DESCRIBED))

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            "A screen's cells and genes are kept as they were read, and are not binned. Change "
            "the AnnData, and read it again."
        )

    rebin = rename = drop = to_frame = _corrected = _refuse

    def taken_apart(self) -> tuple["Counts", Table]:
        """Its own cells' values, and what is known of them."""
        rows = self._matrix.rows(self._picked)
        columns = rows.indices.astype(np.min_scalar_type(len(self.variables)))
        counts = Counts(rows.data, columns, rows.indptr, self._genes.cuts, self._genes.counted)
        return counts, self._source[0].take(self._picked)

    def _holds(self, later: "Screen") -> NDArray[np.bool_]:
        """Which of these cells are here already, if some varied genes tell cells apart."""
        genes = np.argsort(-np.nan_to_num(self._genes.cuts), kind="stable")[:64]
        weights = np.random.default_rng(0).integers(1, 2**30, len(genes))
        old, new = (weights @ each.values(genes).round(3) for each in (self, later))
        found = np.isin(new, old)
        # Cells that are alike by chance are so within one file too.
        alike = 1 - (len(np.unique(old)) + len(np.unique(new))) / (len(old) + len(new))
        return found & (found.mean() > 10 * alike)

    def _scheme(self) -> Scheme:
        return replace(self._source[1], codings={**self._genes.codings, **self._source[1].codings})

    def _as_read(self) -> tuple[Table, Scheme]:
        """The genes are there by name only."""
        table = self._source[0].take(self._picked)
        names = dict.fromkeys(self.variables, Column(np.full(len(self), -1, np.int8)))
        return replace(table, columns={**names, **table.columns}), self._scheme()

    def _back_to(self, extent: Extent) -> Self:
        assert extent.scheme
        table = replace(self._source[0], conditions=self.conditions[: extent.conditions])
        picked = self._picked[: extent.rows]
        # The later rows go unread, but their conditions must exist.
        table = replace(table, condition_of_row=table.condition_of_row % extent.conditions)
        return type(self)(self._matrix, self._genes, (table, extent.scheme), extent.notes, picked)


@dataclass(frozen=True, eq=False)
class Counts:
    """A screen's matrix by compressed rows, as a saved study holds it."""

    values: NDArray
    columns: NDArray
    starts: NDArray
    cuts: NDArray[np.float64]
    counted: bool

    def screen(self, extent: Extent, obs: Table) -> Screen:
        """It raises ValueError if the arrays do not fit each other."""
        genes = Genes(tuple(extent.states), self.cuts, self.counted)
        entries = self.values, self.columns.astype(np.int32, casting="same_kind"), self.starts
        rows = csr_array(entries, (extent.rows, len(genes.names)))
        rows.check_format()
        if not extent.scheme or not np.isfinite(self.values).all() or self.cuts.ndim != 1:
            raise ValueError("its counts are faulty")
        return Screen(Matrix.of(rows), genes, (obs, extent.scheme), extent.notes)


def _above(cuts: NDArray[np.float64], chunk: Any, times: NDArray) -> NDArray:
    """How many cells lie above each gene's cut."""
    chunk = chunk.tocsc()
    own = cuts.repeat(np.diff(chunk.indptr))
    unlike_zero = (chunk.data > own) * 1.0 - (own < 0), chunk.indices, chunk.indptr
    return times @ type(chunk)(unlike_zero, chunk.shape) + times.sum() * (cuts < 0)


class _Codes:
    """Stands in for the array of all genes' states, which is too large to make."""

    def __init__(self, matrix: Matrix, rows: NDArray[np.int32], cuts: NDArray[np.float64]) -> None:
        self._matrix, self._rows, self._cuts = matrix, rows, cuts
        self.shape = len(cuts), len(rows)

    def __getitem__(self, key: Any) -> NDArray[np.int16]:
        genes, rows = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(genes, slice):
            self.__array__()
        own = np.atleast_1d(genes)
        high = self._matrix.columns(own.tolist())[:, self._rows[rows]] > self._cuts[own, None]
        return high.astype(np.int16).reshape(*np.shape(genes), -1)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise InputError(
            "This needs every gene of the screen as a table, which is never made. Use the default "
            "method and score, or read some genes with Dataset.from_frame.",
            "A screen needs the default method and score.",
        )

    def __iter__(self) -> Iterator[NDArray[np.int16]]:
        self.__array__()
