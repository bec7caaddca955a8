import io

import numpy as np
import pandas as pd

import csilcsl_core as cl


def upload(content, name="cells.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def read(content, *args, **options):
    return cl.read_data(upload(content), *args, **options)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def cells(data, name):
    return [None if code < 0 else data.states[name][code] for code in data.codes[data.index(name)]]


def noted(data, *parts):
    return any(all(part in note for part in parts) for note in data.notes)


def reals(rows, seed=0):
    return np.random.default_rng(seed).normal(50, 20, rows).round(2)


def assert_same(data, expected):
    assert dict(data.states) == dict(expected.states)
    pd.testing.assert_frame_equal(data.to_frame(), expected.to_frame())
    pd.testing.assert_frame_equal(data.describe(), expected.describe())
