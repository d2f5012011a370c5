import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from glassnet.tabular.serialization import model_file
from tests.tabular.examples import make_houses
from tests.tabular.inspection.tables import make_customers

TRAIN = "train --hidden 16 --epochs 10 --members 2"


def test_with_no_table_it_learns_the_penguins(glassnet):
    result = glassnet.json("train")
    assert (result["task"], result["target"], result["rows"]) == ("classification", "species", 344)
    assert result["columns"]["island"] == "category"
    assert result["held_out"]["accuracy"] >= 0.97
    assert result["baseline"]["accuracy"] == pytest.approx(152 / 344)
    assert result["leaks"] == []
    assert model_file.load(result["model"]).schema.target.classes[0] == "Adelie"


def test_a_regression_in_json(glassnet):
    result = glassnet.json(f"{TRAIN} houses.csv --target PRICE --ignore 6")
    assert result["columns"] == {
        "area": "number",
        "town": "category",
        "noise": "number",
        "sold": "date",
        "band": "ignored",
    }
    assert list(result["held_out"]) == list(result["baseline"]) == ["rmse", "mae", "r2"]
    assert result["held_out"]["r2"] > 0.8 > 0.01 > result["baseline"]["r2"]


def test_two_classes_get_roc_auc_and_the_task_can_be_overridden(glassnet):
    make_houses().select("area", big=(pl.col("price") > 300).cast(int)).write_csv("big.csv")
    assert glassnet.json(f"{TRAIN} big.csv")["held_out"]["roc_auc"] > 0.8
    assert "rmse" in glassnet.json(f"{TRAIN} big.csv --task regression")["held_out"]


def test_validation_rows_are_the_ones_scored(glassnet):
    make_houses(55, seed=1).write_csv("later.csv")
    assert "55 held-out rows" in glassnet(f"{TRAIN} houses.csv --validation later.csv")


def test_the_split_follows_the_structure_and_the_options(glassnet):
    make_customers(40).write_csv("customers.csv")
    result = glassnet.json(f"{TRAIN} customers.csv")
    assert (result["split"]["kind"], result["split"]["column"]) == ("group", "customer_id")
    assert result["ignored"] == {"customer_id": "identifier"}
    assert "Split    grouped by customer_id: 40 values" in glassnet(f"{TRAIN} customers.csv")
    for option, expected in [
        ("--split random", ("random", None)),
        ("--group town", ("group", "town")),
        ("--time sold", ("time", "sold")),
        ("--validation houses.csv", ("validation", None)),
    ]:
        split = glassnet.json(f"{TRAIN} houses.csv {option}")["split"]
        assert (split["kind"], split["column"]) == expected


def test_a_weight_column_weights_the_scores_and_is_no_feature(glassnet):
    make_houses().select("area", "band", w=(pl.col("band") == "low") * 2).write_csv("weighted.csv")
    result = glassnet.json(f"{TRAIN} weighted.csv --target band --weight w")
    assert result["ignored"] == {"w": "sample weight"}
    assert result["baseline"]["accuracy"] == 1
    assert glassnet.json(f"evaluate {result['model']} weighted.csv")["accuracy"] == 1
    assert "weighted by 'w'" in glassnet.errors


def test_a_text_column_can_be_requested(glassnet):
    assert glassnet.json(f"{TRAIN} houses.csv --text town")["columns"]["town"] == "text"


def test_a_healthy_model_reads_as_healthy(glassnet):
    make_customers(600, month_count=1).write_csv("customers.csv")
    report = glassnet("train customers.csv --epochs 60 --members 2 --learning-rate 0.003")
    first, last, epoch = re.search(r"held out .* (\S+) → (\S+), kept epoch (\d+)", report).groups()
    assert float(last) <= float(first) and int(epoch) < 60  # it overfits after that epoch
    assert "Warning" not in report
    assert re.search(r"95% interval +\d", report)
    assert re.search(r"precision +recall +lift\n.* or more: \d+% of rows", report)


def test_it_never_writes_over_an_earlier_model_or_a_table(glassnet):
    names = [glassnet.json(f"{TRAIN} houses.csv")["model"] for _ in range(2)]
    assert names == ["houses.safetensors", "houses-2.safetensors"]
    assert Path(names[0]).read_bytes() == Path(names[1]).read_bytes()
    os.symlink("houses.csv", "link")
    assert "is an input" in glassnet.error("train houses.csv --out link")
    assert "not a table" in glassnet.error("train houses.csv --out test.csv")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("missing.csv", 1, "missing.csv"),
        ("houses.csv --target prise", 1, "price"),
        ("houses.csv --out absent/model.safetensors", 1, "absent"),
        ("houses.csv --learning-rate nan", 1, "finite"),
        ("houses.csv --learning-rate 1e30", 1, "reduce the learning rate"),
        ("houses.csv --hidden 99999,99999", 1, "the limit is"),
        ("houses.csv --hidden 64,x", 2, "--hidden"),
        ("houses.csv --group twon", 1, "town"),
        ("houses.csv --weight town", 1, "must hold numbers"),
        ("houses.csv --split random --time sold", 1, "can't be combined"),
        ("houses.csv --epochs 0", 2, "--epochs"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_model(glassnet, line, status, message):
    assert message in glassnet.error(f"train {line}", status)
    assert not os.path.exists("houses.safetensors")


def test_the_report_warns_of_a_leak_and_of_a_useless_model(glassnet):
    report = " ".join(glassnet(f"{TRAIN} houses.csv").split())
    assert "leaks" in report and "--ignore 'price'" in report
    report = glassnet(f"{TRAIN} houses.csv --target noise")
    assert "no better than the baseline" in report
    assert "left out 45 rows" in report


@pytest.mark.parametrize("classes", [0, 2, 3, 26])
def test_the_report_fits_one_screen(glassnet, classes):
    x = np.random.default_rng(0).normal(size=(600, 40))
    frame = pl.DataFrame(x, [f"a measurement with a very long name, number {i}" for i in range(40)])
    score = x[:, :9].sum(axis=1)
    labels = [f"長い名前 {rank * classes // 600} " * 6 for rank in score.argsort().argsort()]
    frame.with_columns(
        same=1, town=make_houses(600)["town"], y=pl.Series(labels if classes else score * 1e7)
    ).write_csv("wide.csv")
    lines = glassnet(f"{TRAIN} wide.csv").splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    titles = [line.split()[0] for line in lines if line[:1].strip()]
    assert titles[:5] == ["Target", "Columns", "Split", "Loss", "Scores"]
    assert {{0: "Errors", 2: "Cutoff"}.get(classes, "Classes"), "Matters"} <= set(titles)
    assert any("ignored (constant): same" in line for line in lines)


def test_names_are_neither_markup_nor_terminal_codes(glassnet):
    make_houses().rename({"area": "[red]a[/x]", "band": "b\x1b[2J"}).write_parquet("odd.parquet")
    report = glassnet(f"{TRAIN} odd.parquet")
    assert "[red]a[/x]" in report
    assert "\x1b" not in report


def test_the_command_for_the_lab_reads_the_table_the_same_way(glassnet):
    make_houses().write_csv("my houses.csv", include_header=False)
    last = glassnet(f"{TRAIN} 'my houses.csv' --no-header").splitlines()[-1]
    assert last.endswith("lab 'my houses.safetensors' --data 'my houses.csv' --no-header")


def test_the_command_loads_neither_scikit_learn_nor_numba(glassnet):
    program = "import sys; from glassnet.cli.main import main; main(['train']); print(*sys.modules)"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}  # which has no bars
    out = subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)
    assert "Gentoo" in out
    assert not {"sklearn", "numba", "pandas"} & set(out.split())
