"""Each format mistake is found in each stage that shows it, and nothing else is."""

import math
from itertools import combinations

import pytest

from glassnet.course.checker import ProcessResult, check_stage
from glassnet.course.checker.cases import get_cases
from glassnet.course.checker.mistakes import FORMAT_MISTAKES
from glassnet.course.checker.output import parse_answer
from glassnet.course.checker.verdict import judge_invalid_case
from tests.course.programs import build_c, build_python

ALL_STAGES = range(1, 10)
DECIMAL_STAGES = [1, 2, 3, 4, 5, 7, 8, 9]
COMPACT = 'separators=(",", ":"))'
REJECTION = 'sys.exit("error: invalid request")'
C_PRINT = 'print_text(equals(text, "-0") ? "0" : text);'
INTEGER_CONVERSION = "int(value) if value % 1 == 0 else value"

EDITED_SOLUTIONS = [
    ("spaces-in-output", build_python, {COMPACT: ")"}, ALL_STAGES),
    ("spaces-in-output", build_python, {COMPACT: "indent=2)"}, ALL_STAGES),
    ("missing-newline", build_python, {COMPACT: f'{COMPACT}, end=""'}, ALL_STAGES),
    (
        "logs-on-stdout",
        build_python,
        {"    layers = [Dense(": "    print(r); layers = [Dense("},
        ALL_STAGES,
    ),
    (
        "logs-on-stdout",
        build_python,
        {COMPACT: f'{COMPACT}, "mean error: 0.1", sep="\\n"'},
        ALL_STAGES,
    ),
    ("logs-on-stdout", build_python, {"print(json": 'print("Answer:", json'}, ALL_STAGES),
    ("key-order", build_python, {"in value.items()": "in reversed(value.items())"}, [4, 5, 8, 9]),
    ("not-rounded", build_python, {"round(value, 4)": "value"}, DECIMAL_STAGES),
    ("not-rounded", build_c, {'"%.4f"': '"%.6f"'}, DECIMAL_STAGES),
    (
        "trailing-zeros",
        build_c,
        {C_PRINT: 'printf("%.4f", fabs(value) < 5e-5 ? 0 : value);'},
        DECIMAL_STAGES,
    ),
    ("number-spelling", build_c, {C_PRINT: "print_text(text);"}, [1, 4, 5, 7, 8, 9]),
    (
        "number-spelling",
        build_c,
        {C_PRINT: f'if (equals(text, "0.0001")) print_text("1.0E-4"); else {C_PRINT}'},
        DECIMAL_STAGES,
    ),
    ("float-for-integer", build_python, {INTEGER_CONVERSION: "value + 0.0"}, ALL_STAGES),
    ("crlf-line-ending", build_python, {COMPACT: f'{COMPACT}, end="\\r\\n"'}, ALL_STAGES),
    ("keys-not-quoted", build_python, {COMPACT: f"""{COMPACT}.replace('"', "'")"""}, ALL_STAGES),
    ("keys-not-quoted", build_python, {COMPACT: f"""{COMPACT}.replace('"', "")"""}, ALL_STAGES),
    ("wrong-key", build_python, {"{key: round": "{key.upper(): round"}, ALL_STAGES),
    ("wrong-key", build_python, {'"bias": neuron': '"b": neuron'}, [4, 5]),
    (
        "quoted-numbers",
        build_c,
        {C_PRINT: r'printf("\"%s\"", equals(text, "-0") ? "0" : text);'},
        ALL_STAGES,
    ),
    ("decimal-comma", build_python, {COMPACT: f'{COMPACT}.replace(".", ",")'}, DECIMAL_STAGES),
    ("too-few-decimals", build_python, {"round(value, 4)": "round(value, 2)"}, DECIMAL_STAGES),
    ("too-few-decimals", build_python, {"round(value, 4)": "round(value, 3)"}, DECIMAL_STAGES),
    ("truncated", build_python, {"round(value, 4)": "int(value * 1e4) / 1e4"}, DECIMAL_STAGES),
    (
        "truncated",
        build_python,
        {"round(value, 4)": "math.floor(value * 1e4) / 1e4"},
        DECIMAL_STAGES,
    ),
    ("error-capitalized", build_python, {'"error: ': '"Error: '}, ALL_STAGES),
    ("accepts-invalid", build_c, {"if (condition) return;": "return;"}, range(1, 9)),
    ("accepts-invalid", build_python, {'r.get("epochs", 1) > 0': "True"}, [6, 9]),
    ("error-on-stdout", build_python, {REJECTION: 'print("error"); sys.exit(1)'}, ALL_STAGES),
    (
        "error-on-stdout",
        build_python,
        {REJECTION: """print('{"error":"no"}'); sys.exit(1)"""},
        ALL_STAGES,
    ),
    (
        "wrong-exit-code",
        build_python,
        {REJECTION: 'print("error", file=sys.stderr); sys.exit(0)'},
        ALL_STAGES,
    ),
    ("wrong-exit-code", build_c, {"exit(1)": "exit(2)"}, ALL_STAGES),
]


@pytest.mark.parametrize(("mistake", "build", "edits", "stages"), EDITED_SOLUTIONS)
def test_format_mistake_is_found_alone(mistake, build, edits, stages, tmp_path):
    program = build(edits, tmp_path)
    if build is build_c:  # each of its cases starts a process
        stages = [stages[0], stages[-2]]
    results = [check_stage(stage, program) for stage in stages]
    assert {r.stage: (r.status, r.mistakes, r.format_mistakes) for r in results} == dict.fromkeys(
        stages, ("failed", [], [mistake])
    )


def test_any_two_format_mistakes_are_both_found():
    edits = {
        "spaces-in-output": {'(",", ":")': '(", ", ": ")'},
        "missing-newline": {"\nprint(json": "\nsys.stdout.write(json"},
        "logs-on-stdout": {"json.load(sys.stdin)": """json.load(sys.stdin); print('{"loss":1}')"""},
        "key-order": {"in value.items()": "in reversed(value.items())"},
        "not-rounded": {"round(value, 4)": "value"},
        "float-for-integer": {INTEGER_CONVERSION: "value + 0.0"},
        "error-on-stdout": {'sys.exit("error': 'print("error"); sys.exit("error'},
        "wrong-exit-code": {'invalid request")': 'invalid request" and report_error())'},
    }
    exit_function = {
        "def dot(": 'report_error = lambda: print("error", file=sys.stderr) or 2\ndef dot('
    }
    for first, second in combinations(edits, 2):
        result = check_stage(5, build_python(edits[first] | edits[second] | exit_function))
        assert (result.mistakes, result.format_mistakes) == ([], [first, second])


@pytest.mark.parametrize(
    ("mistake", "edits"),
    [
        (mistake, edits)
        for mistake, build, edits, stages in EDITED_SOLUTIONS
        if build is build_python and 5 in stages
    ],
)
def test_format_mistake_is_found_beside_two_arithmetic_mistakes(mistake, edits):
    arithmetic_edits = {"n = len(deltas)": "n = 1", "e * e / 2": "e * e"}
    result = check_stage(5, build_python(edits | arithmetic_edits))
    assert result.mistakes == ["missing-half", "sum-not-mean"]
    assert result.format_mistakes == [mistake]


def test_every_format_mistake_is_tested():
    assert {it[0] for it in EDITED_SOLUTIONS} == set(FORMAT_MISTAKES)


@pytest.mark.parametrize(
    ("stdout", "mistakes"),
    [
        ('{"z":2}\n', []),
        ('{"z":2.}\n', ["number-spelling"]),
        ('{"z":.5}\n', ["number-spelling"]),
        ('{"z":1e-04}\n', ["number-spelling"]),
        ('{"z":1.9e-22}\n', ["not-rounded"]),
        ('{"z":-0.0}\n', ["float-for-integer", "number-spelling"]),
        ('{"z":20.0000}\n', ["trailing-zeros"]),
        ('{"z":2}\r\n', ["crlf-line-ending"]),
        ('{"z":2}\n\n', ["spaces-in-output"]),
        ('{ "z": 2.0 }', ["float-for-integer", "missing-newline", "spaces-in-output"]),
        ('{"a":[1]} {{ "\n{"z":2}\n{"z":[]}\n', ["logs-on-stdout"]),
        ("epoch 1\n" * 300_000 + '{"z":2}\n', ["logs-on-stdout"]),
        ('{"epoch":1}\n' * 1000 + '{"z":2}\n', ["logs-on-stdout"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_format_mistakes_of_one_answer(stdout, mistakes):
    assert sorted(parse_answer(stdout, {"z": 2}).format_mistakes) == mistakes


@pytest.mark.parametrize("text", ["NaN", "-nan", "null", "inf", "-Infinity", "+Inf", "1e999"])
def test_non_finite_number(text):
    assert not math.isfinite(parse_answer(f'{{"z":{text}}}\n', {"z": 2}).numbers["z"][0])


@pytest.mark.parametrize(
    ("stdout", "problem"),
    [
        ('{"z":"\\u0000x"}', "z is not a number"),
        ('{"z":true}', "z is not a number"),
        ('{"score":[2]}', 'the answer has no "z"'),
        ('{"z":2,"a":1}', 'the answer has an extra key, "a"'),
    ],
)
def test_shape_error(stdout, problem):
    assert parse_answer(stdout, {"z": 2}).shape_error == problem


@pytest.mark.parametrize("stdout", ["", "2\n", '{"z":' * 100_000, "[" + " " * 10**6], ids=len)
def test_no_answer(stdout):
    assert parse_answer(stdout, {"z": 2}) is None


@pytest.mark.parametrize(
    "result",
    [
        ProcessResult("", "ZeroDivisionError", 1),
        ProcessResult("", "", 0),
        ProcessResult("", "error", -11),
    ],
)
def test_crash_on_an_invalid_request_fails_without_a_name(result):
    verdict = judge_invalid_case(get_cases(1)[-1], result, get_cases(1)[0])
    assert verdict.has_failed
    assert not verdict.format_mistakes
