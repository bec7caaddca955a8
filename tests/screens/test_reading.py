import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import csilcsl_core as cl
from csilcsl_core.data import matrix
from csilcsl_core.screens.survey import survey
from screens.simulated import OPTIONS, annotated, simulated

anndata = pytest.importorskip("anndata")
COUNTS, OBS, _ = simulated(1, cells=30)


def read(cells, **options):
    return cl.Dataset.from_anndata(cells, "gene", **(OPTIONS | options))


def assert_alike(data):
    """In every kind of pass over the cells."""
    plain = read(annotated(COUNTS, OBS))
    assert np.array_equal(data.values([5, 3]), COUNTS.iloc[:, [5, 3]].T)
    assert np.allclose(survey(data).state.scores, survey(plain).state.scores, atol=1e-4)
    assert data.describe().counts[3][1] == (COUNTS["T"].mean() < COUNTS["T"]).sum()
    pd.testing.assert_frame_equal(cl.responses(data), cl.responses(plain))
    pd.testing.assert_frame_equal(cl.knockdowns(data), cl.knockdowns(plain))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_every_form_of_matrix_reads_alike_in_chunks(form, tmp_path, monkeypatch):
    (cells := annotated(COUNTS, OBS, form)).write_h5ad(path := tmp_path / "screen.h5ad")
    with monkeypatch.context() as patch:
        patch.setattr(matrix, "_DENSE_AT_ONCE", 15_000)
        patch.setattr(matrix, "_SPARSE_AT_ONCE", 15_000)
        backed = anndata.read_h5ad(path, backed="r")
        found = [read(cells), read(backed), cl.read_data(path, "gene", **OPTIONS)]
    cells.X *= 0  # as scanpy would change it in place
    for data in found:
        assert_alike(data)
    backed.file.close()


@pytest.mark.slow
def test_a_dask_array_runs_on_a_cluster_with_the_same_result():
    distributed, array = map(pytest.importorskip, ("distributed", "dask.array"))
    cells = annotated(COUNTS, OBS, lambda x: array.from_array(x, (160, 50)))
    options = {"n_workers": 2, "processes": False, "protocol": "tcp://", "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **options), distributed.get_task_stream() as tasks:
        assert_alike(data := read(cells))
        edges = cl.Study(data, "T").rounds[0].posterior.edges
    assert any("_applied" in str(task["key"]) for task in tasks.data)
    plain = cl.Study(read(annotated(COUNTS, OBS)), "T").rounds[0].posterior.edges
    pd.testing.assert_frame_equal(edges, plain, atol=0.02)


def test_notes_tell_unmeasured_genes_lost_cells_and_normalised_values():
    cells = annotated(COUNTS, OBS.assign(gene=OBS.gene.mask(OBS.index < 3)))
    cells.layers["counts"], cells.X = cells.X, np.log1p(cells.X)
    data = cl.Dataset.from_anndata(cells, "gene", layer="X")
    notes = " ".join(data.notes)
    assert "'non-targeting' is taken for the control" in notes
    assert "unmeasured target: HIDDEN" in notes and "3 cells with no label" in notes
    assert "already normalised" in notes and not data.counts.any()
    assert cl.knockdowns(data).verdict["A"] == "worked"
    assert read(cells).counts.all()


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (COUNTS.assign(C=-COUNTS.C), {}, "Counts cannot be negative, but some of C are"),
        (COUNTS.assign(C=np.nan), {}, "NaN or infinity, in C"),
        (COUNTS, {"block": "plate"}, "block column 'plate'.*obs has the columns gene, guide"),
        (COUNTS, {"observed": "nontargeting"}, "no control cells.*Did you mean 'non-targeting'"),
        (COUNTS.rename(columns={"B": "A"}), {}, "named twice in var: 'A'"),
        (COUNTS, {"layer": "raw"}, "layer 'raw'"),
        (COUNTS, {"size": "lane", "block": None}, "size 'lane' must be a number above 0"),
    ],
)
@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_bad_input_is_refused_with_its_cause(counts, options, message):
    with pytest.raises(cl.InputError, match=message):
        read(annotated(counts, OBS), **options)


def test_a_damaged_file_and_a_missing_package_are_named(tmp_path, monkeypatch):
    annotated(COUNTS, OBS, sparse.csr_matrix).write_h5ad(path := tmp_path / "screen.h5ad")
    for content in path.read_bytes()[:5000], b"gene,T\n":
        (cut := tmp_path / "cut.h5ad").write_bytes(content)
        with pytest.raises(cl.InputError, match=r"cut\.h5ad is damaged"):
            cl.read_data(cut, "gene")
    with pytest.importorskip("h5py").File(path, "r+") as file:
        file["X/indices"][7] = 10_000
    with pytest.raises(cl.InputError, match="damaged"):
        cl.read_data(path, "gene")
    monkeypatch.setitem(sys.modules, "anndata.io", None)
    with pytest.raises(cl.InputError, match=r'pip install ".\[screens\]"'):
        cl.read_data(path, "gene")


def test_a_file_as_scanpy_leaves_it_gives_its_counts_symbols_and_knock_outs(tmp_path):
    cells = annotated(COUNTS, OBS.assign(guide=OBS.guide.mask(OBS.index < 3, "nan")))
    cells.var = pd.DataFrame({"symbol": COUNTS.columns}, "ENSG" + COUNTS.columns)
    cells.raw = cells
    cells = cells[:, :5].copy()
    cells.X = np.log1p(cells.X)
    cells.write_h5ad(path := tmp_path / "screen.h5ad")
    for data in cl.read_data(path, guide="guide"), cl.Dataset.from_anndata(cells, guide="guide"):
        assert np.array_equal(data.values([data.index("T")])[0], COUNTS["T"])
        assert ("A",) in [each.forced for each in data.conditions]
        assert (data.guide_of_row < 0).sum() == 3


@pytest.mark.filterwarnings("ignore::anndata.OldFormatWarning")
@pytest.mark.parametrize("writer", ["SeuratDisk", "anndata 0.6"])
def test_the_tables_of_older_writers_keep_their_names(writer, tmp_path):
    obs = np.rec.fromarrays([[b"c1", b"c2", b"c3"], [0, 1, 1]], names="index,gene")
    var = np.rec.fromarrays([[b"A", b"B"]], names="index")
    with pytest.importorskip("h5py").File(path := tmp_path / "old.h5ad", "w") as file:
        file["X"] = [[5, 1], [0, 2], [1, 3]]
        labels = "obs/__categories/gene" if writer == "SeuratDisk" else "uns/gene_categories"
        file[labels] = ["NT", "A"]
        for key, table in {"obs": obs, "var": var}.items():
            if writer == "SeuratDisk":
                file.update({f"{key}/{name}": table[name] for name in table.dtype.names})
                file[key].attrs["_index"] = "index"
            else:
                file[key] = table
    data = cl.read_data(path, "gene")
    assert data.variables == ("A", "B")
    assert [data.conditions[k].forced for k in data.condition_of_row] == [(), ("A",), ("A",)]


def test_what_would_need_the_whole_matrix_is_refused():
    data = read(annotated(COUNTS, OBS))
    with pytest.raises(cl.InputError, match="adaptive method"):
        cl.Study(data, "T", cl.Settings.paper())
    with pytest.raises(cl.InputError, match="never made"):
        np.asarray(data.codes)
