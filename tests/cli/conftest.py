"""Run the command line in this process, in a directory that holds a small table."""

import json
import shlex

import pytest

from glassnet.cli.main import main
from glassnet.tabular.serialization import model_file
from tests.tabular.examples import make_houses, train_quick_model


class Shell:
    def __init__(self, capfd):
        self._capfd = capfd

    def __call__(self, line, status=0):
        """Standard output. Standard error is left in `errors`."""
        try:
            code = main(shlex.split(line))
        except SystemExit as exit:
            code = exit.code
        out, self.errors = self._capfd.readouterr()
        assert code == status, self.errors
        return out

    def json(self, line):
        return json.loads(self(f"{line} --json"), parse_constant=pytest.fail)

    def error(self, line, status=1):
        assert self(line, status) == ""
        assert self.errors.startswith("error: ") and self.errors.count("\n") == 1
        return self.errors


@pytest.fixture
def glassnet(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    make_houses().write_csv("houses.csv")
    for target in ("band", "price"):
        model_file.save(train_quick_model(target), f"{target}.safetensors")
    return Shell(capfd)
