"""Committed model files, which every later release must open whole. Never regenerate them.

Beside `NAME.safetensors`, `NAME.csv` is what `glassnet predict` wrote for its table in the
release that made the file.
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
import scipy.sparse
from polars.testing import assert_frame_equal, assert_series_equal
from safetensors import safe_open

import glassnet
from glassnet.cli.main import main
from glassnet.tabular.serialization import model_file

FORMAT_1 = Path(__file__).parent / "format_1"
FORMAT_2 = Path(__file__).parent / "format_2"
FORMAT_2_OPTIONS = {
    "all_columns": "orders.csv --interval 0.8",  # with statistics and tokens
    "classes": "orders.csv",  # split by group, with sample weights
    "trend": "orders.csv",  # split by time
    "playground": "../format_1/houses.csv",
}
FORMAT_1_TABLES = {
    "classes": "houses.csv",
    "numbers": "houses.csv",
    "playground": "houses.csv",
    "all_columns": "orders.csv",  # each column kind and number format
    "headerless": "semicolons.csv",  # decimal commas, numeric classes, a validation table
    "array": "matrix.csv",  # saved by an estimator, with class weights
}


def read_metadata(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["glassnet"])


def iter_leaves(tree):
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from iter_leaves(child)
    else:
        yield tree


def assert_predicts_as_recorded(model_path, name, output_directory):
    output_path = output_directory / "predictions.csv"
    table_path = FORMAT_1 / FORMAT_1_TABLES[name]
    assert main(["predict", str(model_path), str(table_path), "--out", str(output_path)]) == 0
    expected = pl.read_csv(FORMAT_1 / f"{name}.csv")
    assert_frame_equal(pl.read_csv(output_path), expected, rel_tol=1e-4)


@pytest.mark.parametrize("name", FORMAT_1_TABLES)
def test_format_1_predicts_as_recorded(name, tmp_path):
    path = FORMAT_1 / f"{name}.safetensors"
    assert read_metadata(path)["format_version"] == 1
    assert_predicts_as_recorded(path, name, tmp_path)


@pytest.mark.parametrize("name", FORMAT_1_TABLES)
def test_format_1_predicts_as_recorded_after_saving_again(name, tmp_path):
    glassnet.load(FORMAT_1 / f"{name}.safetensors").save(tmp_path / "model")
    assert read_metadata(tmp_path / "model")["format_version"] == 2
    assert_predicts_as_recorded(tmp_path / "model", name, tmp_path)


@pytest.mark.parametrize("name", ["classes", "numbers", "playground"])
def test_format_1_loads_as_an_estimator(name):
    estimator = glassnet.load(FORMAT_1 / f"{name}.safetensors")
    predictions = estimator.predict(pl.read_csv(FORMAT_1 / "houses.csv"))
    expected = pl.read_csv(FORMAT_1 / f"{name}.csv")["prediction"]
    assert_series_equal(pl.Series("prediction", predictions.tolist()), expected, rel_tol=1e-4)


@pytest.mark.parametrize("name", FORMAT_1_TABLES)
def test_migration_keeps_every_tensor_and_float(name, tmp_path):
    """Floats identify themselves, so this holds whatever the migrated fields are called."""
    path = FORMAT_1 / f"{name}.safetensors"
    model_file.save(model_file.load(path), tmp_path / "model")
    migrated_tensors = safetensors.numpy.load_file(tmp_path / "model")
    for tensor_name, tensor in safetensors.numpy.load_file(path).items():
        np.testing.assert_array_equal(migrated_tensors[tensor_name], tensor, strict=True)
    stored, migrated = (
        Counter(leaf for leaf in iter_leaves(read_metadata(p)) if type(leaf) is float and leaf % 1)
        for p in (path, tmp_path / "model")
    )
    assert not stored - migrated


def test_format_1_with_a_changed_tensor_is_rejected(tmp_path):
    content = bytearray((FORMAT_1 / "numbers.safetensors").read_bytes())
    content[-4] ^= 1
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(glassnet.InputError, match="CRC-32"):
        model_file.load(tmp_path / "model")


@pytest.mark.parametrize("name", FORMAT_2_OPTIONS)
def test_format_2_predicts_as_recorded(name, tmp_path, monkeypatch):
    monkeypatch.chdir(FORMAT_2)
    arguments = [f"{name}.safetensors", *FORMAT_2_OPTIONS[name].split()]
    assert main(["predict", *arguments, "--out", str(tmp_path / "predictions.csv")]) == 0
    actual, expected = pl.read_csv(tmp_path / "predictions.csv"), pl.read_csv(f"{name}.csv")
    assert_frame_equal(actual, expected, rel_tol=1e-4, abs_tol=1e-5)


def test_format_2_sparse_model_predicts_as_recorded():
    predictions = glassnet.load(FORMAT_2 / "sparse.safetensors").predict(scipy.sparse.eye(20, 300))
    expected = pl.read_csv(FORMAT_2 / "sparse.csv")["prediction"]
    np.testing.assert_allclose(predictions, expected, rtol=1e-4)


@pytest.mark.parametrize("name", [*FORMAT_2_OPTIONS, "sparse"])
def test_format_2_is_saved_again_without_loss(name, tmp_path):
    paths = FORMAT_2 / f"{name}.safetensors", tmp_path / "model"
    model_file.save(model_file.load(paths[0]), paths[1])
    stored, saved = (read_metadata(path) | {"checksum": "", "written_by": ""} for path in paths)
    assert stored["format_version"] == 2 and saved == stored
    np.testing.assert_equal(*map(safetensors.numpy.load_file, paths))
