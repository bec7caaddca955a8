"""The light tunnel and DREAM4, which are not ours to ship."""

import io
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd

import csilcsl_core as cl

FOLDER = Path(__file__).parents[3] / "shared" / "data"


def light_tunnel_edges():
    return set(pd.read_csv(FOLDER / "light_tunnel" / "edges.csv").itertuples(index=False))


@cache
def tunnel_files():
    names = sorted({name for edge in light_tunnel_edges() for name in edge})
    with zipfile.ZipFile(FOLDER / "light_tunnel" / "lt_interventions_standard_v1.zip") as archive:
        return {
            Path(path).stem.removeprefix("uniform_"): pd.read_csv(archive.open(path))[names]
            for path in archive.namelist()
            if path.endswith(".csv")
        }


def light_tunnel(names=None):
    frames = {name: tunnel_files()[name] for name in names or tunnel_files()}
    files = [io.BytesIO(frame.to_csv(index=False).encode()) for frame in frames.values()]
    for file, name in zip(files, frames, strict=True):
        file.name = name
    return cl.read_data(files, conditions=[name.rpartition("_")[0] for name in frames])


def _dream4(number, kind, **options):
    path = FOLDER / "dream4" / f"insilico_size100_{number}_{kind}.tsv"
    return pd.read_csv(path, sep="\t", **options)


def knockouts(number):
    """Ten undisturbed rows, then one row for each gene, with a column `do`."""
    forced = _dream4(number, "knockouts")
    steady = _dream4(number, "timeseries")[forced.columns].iloc[::21]
    frame = pd.concat([steady, forced], ignore_index=True)
    return pd.concat([frame, pd.Series([""] * len(steady) + [*forced], name="do")], axis=1)


def dream4_edges(number):
    table = _dream4(number, "goldstandard", names=["cause", "effect", "true"])
    return set(table.query("true == 1")[["cause", "effect"]].itertuples(index=False))
