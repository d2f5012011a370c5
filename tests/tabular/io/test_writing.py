import csv
import errno
import io
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.files import atomic_write
from glassnet.tabular.io.writing import check_output_path, write_batches

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1", "-cmd|x"]
NON_FORMULAS = ["-3", "+1.5e3", "-1,234.5", "-5%", "-", "a=b", "007", 'say "hi",\nthen go']


def test_formulas_stay_text_and_numbers_stay_numbers(capsys):
    cells = FORMULAS + NON_FORMULAS
    write_batches([[("=name", pl.Series(cells)), ("n", np.full(len(cells), -3))]] * 2, None)
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-3"] for cell in [f"'{f}" for f in FORMULAS] + NON_FORMULAS] * 2


def test_a_workbook_holds_text_as_text(tmp_path):
    cells = ["=1+1", "{=1+1}", "007", "http://a.example", "crème"]
    long = pl.Series([10**17 + 1, None, 1, 2, 3])
    batch = [("text", pl.Series(cells)), ("long", long), ("n", np.full(5, -3.5))]
    write_batches([batch] * 2, tmp_path / "out.xlsx")
    sheet = pl.read_excel(tmp_path / "out.xlsx")
    assert sheet.rows() == list(zip(cells, long.cast(pl.String), [-3.5] * 5, strict=True)) * 2
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    with pytest.raises(InputError, match="row 2 doesn't fit a sheet"):
        write_batches([[("text", pl.Series(["x" * 40_000]))]], tmp_path / "out.xlsx")


def test_parquet_holds_every_value_exactly(tmp_path):
    batch = [("p", pl.Series([7])), ("p", np.array(["=1"], object)), ("q", np.array([0.1 + 0.2]))]
    write_batches([batch] * 2, tmp_path / "out.parquet")
    rows = pl.read_parquet(tmp_path / "out.parquet").to_dicts()
    assert rows == [{"p_input": 7, "p": "=1", "q": 0.1 + 0.2}] * 2


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file_intact(tmp_path, error):
    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    with pytest.raises((InputError, KeyboardInterrupt)), atomic_write(path) as file:
        file.write(b"half")
        file.flush()
        assert path.read_bytes() == b"earlier"  # what a kill would leave
        raise error
    assert [(p, p.read_bytes()) for p in tmp_path.iterdir()] == [(path, b"earlier")]


def test_atomic_write_keeps_permissions_and_links(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        b"new",
        0o600,
        True,
    )


def test_an_input_is_never_the_output(tmp_path):
    table = tmp_path / "table.csv"
    table.touch()
    (tmp_path / "soft").symlink_to(table)
    (tmp_path / "hard").hardlink_to(table)
    for name in ["table.csv", "soft", "hard"]:
        with pytest.raises(InputError, match="is an input"):
            check_output_path(tmp_path / name, [None, table])
    with pytest.raises(InputError, match="there is no directory"):
        check_output_path(tmp_path / "nowhere" / "out.csv", [table])


@pytest.mark.skipif(os.name != "posix", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_sigterm_leaves_no_file_behind(tmp_path, name):
    released = Path(__file__).parents[1] / "serialization" / "format_1"
    program = """
import os, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_DFL)
from glassnet.cli.main import main
from glassnet.tabular.io import writers

def terminate(batch):
    assert any(name.endswith(".partial") for name in os.listdir())
    signal.raise_signal(signal.SIGTERM)

writers.create_frame = terminate
sys.exit(main(sys.argv[1:]))
"""
    arguments = [
        "predict",
        released / "numbers.safetensors",
        released / "houses.csv",
        "--out",
        name,
    ]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, env=environment
    )
    assert (result.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])
