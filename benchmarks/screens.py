"""Single-cell screens, for docs/screens.md.

    python benchmarks/screens.py [--only PART...] [--cells N] [--scanpy PYTHON]

It reads ../shared/trials and ../shared/data. `--scanpy` names a Python that has scanpy.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from timing import duration, megabytes, peak_bytes, print_table, timed

import csilcsl_core as cl

SHARED = Path(__file__).parents[2] / "shared"
sys.path.insert(0, str(SHARED))
CONTROL, PASSIVE = "non-targeting", cl.Settings(strategy="passive")
TARGETS = "STAT1", "JAK2", "PSMB9", "UBE2L6", "CMTM6"
SCANPY = """
import sys, time, scanpy
cells = scanpy.read_h5ad(sys.argv[1])
start = time.process_time()
scanpy.pp.normalize_total(cells)
scanpy.pp.log1p(cells)
scanpy.tl.rank_genes_groups(cells, "gene", reference="non-targeting", method="t-test")
print(time.process_time() - start)
"""


def edges(data: cl.Dataset, target: str) -> pd.Series:
    """By (cause, effect), in the local set."""
    return cl.Study(data, target, PASSIVE).rounds[0].posterior.edges.stack()


def simulated(_: argparse.Namespace) -> None:
    from trials import screen

    true, found = [edge for edge in screen.SLOPES if "T" in edge], []
    for seed in range(1, 6):
        counts, obs = screen.screen(np.random.default_rng(seed))
        options = {"observed": CONTROL, "block": "lane", "guide": "guide"}
        own = edges(cl.Dataset.from_frame(counts.join(obs), "gene", **options), "T")
        found += [(edge in true, p) for edge, p in own.items() if "T" in edge]
    counted = [
        sum(is_true == kind and p > least for is_true, p in found)
        for kind in (True, False)
        for least in (0.5, 0.9)
    ]
    print_table(["of 30 edges: found", "sure", "wrong", "sure and wrong"], [counted])


def papalexi(_: argparse.Namespace) -> None:
    cells = anndata.read_h5ad(SHARED / "data/papalexi/papalexi.h5ad")
    obs, label = cells.obs, cells.obs.perturbation.astype(str)
    logs = pd.DataFrame(np.log1p(cells.X.toarray() / obs.n_umis.to_numpy()[:, None] * 1e4))
    logs = logs.set_axis(cells.var_names, axis=1).set_axis(obs.index)
    groups = (logs - logs.groupby(obs.bio_rep, observed=True).transform("mean")).groupby(label)
    means, errors = groups.mean(), groups.var().div(groups.size(), axis=0)
    t = ((means - means.loc[CONTROL]) / np.sqrt(errors + errors.loc[CONTROL])).stack().abs()

    def learned(some: anndata.AnnData, column: str = "perturbation") -> pd.Series:
        options = {"observed": CONTROL, "block": "bio_rep", "size": "n_umis", "guide": "guide"}
        data = cl.Dataset.from_anndata(some, column, **options)
        return pd.concat({target: edges(data, target) for target in TARGETS})

    whole = learned(cells).groupby(level=[1, 2]).max()
    tested = pd.DataFrame({"p": whole, "t": t}).dropna()
    sure = tested.t[tested.p > 0.9]
    rows = [
        (
            "sure edges out of a knocked-out gene, with t under 2.5",
            f"{(sure < 2.5).sum()} of {len(sure)}",
        ),
        ("likely ones with t over 3", ((tested.p > 0.5) & (tested.t > 3)).sum()),
    ]
    # Three well-expressed genes that nobody touched get two control guides each.
    untouched = [
        gene for gene in logs.corrwith(logs.STAT1).nlargest(20).index if gene not in means.index
    ][:3]
    guides = obs.guide[label == CONTROL].astype(str).value_counts().index[1:7]
    cells.obs["faked"] = (
        obs.guide.astype(str).map(dict(zip(guides, untouched * 2, strict=True))).fillna(label)
    )
    faked = learned(cells, "faked")
    faked = faked[faked.index.get_level_values(1).isin(untouched)]
    rows.append(
        (
            f"the highest edge out of {', '.join(untouched)}, under control guides",
            f"{faked.max():.2f}",
        )
    )
    half = np.random.default_rng(1).random(len(obs)) < 0.5
    halves = pd.concat([learned(cells[part].copy()) for part in (half, ~half)], axis=1)
    others = pd.concat([halves[1][halves[0] > 0.9], halves[0][halves[1] > 0.9]])
    kinds = {
        "sure edges of one half that pass 0.5 in the other": others,
        "those whose two genes are in its local set": others.dropna(),
        "those at the targets": others[[target in ends for target, *ends in others.index]],
    }
    rows += [(name, f"{(own > 0.5).sum()} of {len(own)}") for name, own in kinds.items()]
    print_table(["Papalexi", "result"], rows)


def large_screen(cells: int, genes: int = 20_000, knocked: int = 1000) -> anndata.AnnData:
    """5% filled. Of 30 common genes, g1 to g3 act on g0, and it acts on g4 and g5."""
    rng, common = np.random.default_rng(1), 30
    aim = np.where(rng.random(cells) < 0.05, -1, rng.integers(knocked, size=cells))
    size = np.exp(rng.normal(0, 0.3, cells))
    level = rng.normal(0, 0.35, (common, cells)) - 1.6 * (aim == np.arange(common)[:, None])
    level[0] += 0.6 * level[1:4].sum(axis=0)
    level[4:6] += 0.7 * level[0]
    level[10:] += 0.6 * rng.normal(size=cells)
    parts, shares = [], rng.lognormal(0, 1, genes - common)
    lottery = rng.choice(genes - common, 2**22, p=shares / shares.sum()).astype(np.int32) + common
    for start in range(0, cells, 5000):
        own = slice(start, start + 5000)
        ends = np.append(0, rng.poisson(0.052 * genes * size[own]).cumsum()).astype(np.int32)
        drawn = np.ones(ends[-1], np.float32), lottery[rng.integers(2**22, size=ends[-1])], ends
        counts = sparse.csr_matrix(rng.poisson(5 * size[own] * np.exp(level[:, own])).T, dtype="f")
        counts.resize(len(ends) - 1, genes)
        parts.append(sparse.csr_matrix(drawn, counts.shape).tocsc().tocsr() + counts)
    gene = np.where(aim < 0, CONTROL, np.char.add("g", aim.astype(str)))
    guide = np.char.add(gene, rng.choice(["_a", "_b"], cells))
    obs = pd.DataFrame({"gene": gene, "guide": guide, "lane": rng.integers(4, size=cells)})
    var = pd.DataFrame(index=[f"g{k}" for k in range(genes)])
    return anndata.AnnData(sparse.vstack(parts, "csr"), obs.rename(index=str), var)


def scale(options: argparse.Namespace) -> None:
    cells = large_screen(options.cells)
    print(f"\n{cells.shape}, {cells.X.nnz / cells.shape[0] / cells.shape[1]:.1%} filled")
    kept: dict[str, object] = {}

    def read() -> cl.Dataset:
        return cl.Dataset.from_anndata(cells, "gene", observed=CONTROL, block="lane", guide="guide")

    steps = {
        "reading": read,
        "a first round": lambda: cl.Study(kept["reading"], "g0"),
        "another target": lambda: cl.Study(kept["reading"], "g4"),
        "trust": lambda: cl.trust(kept["a first round"]),
        "reading anew, and all responses": lambda: len(cl.responses(read())),
    }

    def rows():
        for name, step in steps.items():
            time, kept[name] = timed(step)
            yield name, duration(time.cpu), duration(time.wall), megabytes(peak_bytes())
            if name == "trust":
                print(cl.regulators(kept["a first round"]).round(2), file=sys.stderr)
                kept.clear()

    print_table(["step", "processor", "clock", "peak memory so far"], rows())
    if options.scanpy:
        with tempfile.TemporaryDirectory() as folder:
            cells.write_h5ad(path := Path(folder) / "screen.h5ad")
            said = subprocess.check_output([options.scanpy, "-W", "ignore", "-c", SCANPY, path])
        print(f"\nscanpy's normalising and rank_genes_groups: {duration(float(said))}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulated, papalexi, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=[*parts])
    parser.add_argument("--cells", type=int, default=100_000)
    parser.add_argument("--scanpy", metavar="PYTHON")
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments)
