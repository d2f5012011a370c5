import subprocess
import sys

import pytest

from glassnet import __version__
from glassnet.cli.commands import COMMANDS
from glassnet.cli.main import main


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_shows_an_example_and_imports_nothing_heavy(command):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "glassnet", *command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    for name in command or COMMANDS:
        assert f"glassnet {name}" in result.stdout.partition("\nexample")[2]
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"numpy", "numba", "llvmlite", "polars", "sklearn", "rich"}


@pytest.mark.parametrize(
    ("arguments", "status", "start"),
    [
        (["--version"], 0, f"glassnet {__version__}\n"),
        (["fit"], 2, "error: "),
        (["predict"], 2, "error: "),
        (["train", "--epochs", "none"], 2, "error: "),
    ],
)
def test_usage_is_answered_in_one_line(arguments, status, start, capsys):
    with pytest.raises(SystemExit) as exit:
        main(arguments)
    output = capsys.readouterr()[bool(status)]
    assert exit.value.code == status
    assert output.startswith(start) and output.count("\n") == 1
