import pickle
from argparse import Namespace

import pytest

from glassnet import Diverged, InputError
from glassnet.cli.terminal import format_problem
from glassnet.errors import InputWarning, Suggestion

AVAILABLE_OPTIONS = {"--ignore", "--date", "--no-header", "--header-row", "--group", "--target"}


@pytest.mark.parametrize(
    ("suggestion", "command_line", "python"),
    [
        (Suggestion("ignore", column="a b"), "--ignore 'a b'", "ignore=['a b']"),
        (Suggestion("ignore", column=2, purpose="to x"), "--ignore 3 to x", "ignore=[2] to x"),
        (Suggestion("date", "%d/%m", column="a"), "--date 'a=%d/%m'", "date=['a=%d/%m']"),
        (Suggestion("group", column="a"), "--group 'a'", "group='a'"),
        (Suggestion("header", False), "--no-header", None),
        (Suggestion("header_row", 4), "--header-row 4", None),
        (Suggestion("target"), "--target", None),
        (Suggestion("split", "random"), None, "split='random'"),
    ],
)
def test_each_interface_names_only_its_own_options(suggestion, command_line, python):
    error = InputError("bad --ignore", suggestion, advice="fix it")
    args = Namespace(available_options=AVAILABLE_OPTIONS)
    for message, option in (format_problem(error, args), command_line), (str(error), python):
        assert message == "bad --ignore; fix it" + (f", or pass {option}" if option else "")
    assert error.format() == "bad --ignore; fix it"


@pytest.mark.parametrize(
    "problem",
    [
        InputError("bad", Suggestion("ignore", column=0), advice="fix it"),
        InputWarning("odd", Suggestion("number", column="a")),
        Diverged(8),
        Diverged(8, 512.5),
    ],
)
def test_pickling_preserves_the_data(problem):
    copy = pickle.loads(pickle.dumps(problem))
    assert (type(copy), vars(copy), str(copy)) == (type(problem), vars(problem), str(problem))


def test_diverged_reports_the_update_and_the_learning_rate():
    error = Diverged(8, 512.5)
    assert error.update == 8
    assert str(error).endswith("(currently 512.5), or pass learning_rate=51.0")
