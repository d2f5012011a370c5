"""Finding the answer in what a program printed, however it is formatted.

Format and arithmetic are judged separately, so that a mistake in one cannot hide one in the other.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations

from glassnet.course.checker.cases import Json
from glassnet.course.protocol import format_number

Numbers = dict[str, list[float]]  # all the numbers under each top-level key, in order

# Numbers as languages print them, which is more than JSON allows: 1., .5, -nan, +Inf.
NUMERAL = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d{1,3})?|nan|infinity|inf)|null"
NUMBER = re.compile(rf"(?<=[:,\[])(\s*+)({NUMERAL})(?=\s*+[,\]}}])", re.IGNORECASE | re.ASCII)
# The decoder gets each number as a string with this prefix, which preserves how it was written.
MARKER = "\0"
NUMERIC_STRING = re.compile(f"{MARKER}?(?:{NUMERAL})", re.IGNORECASE | re.ASCII)
OBJECT_START = re.compile(r'\{\s*+"')
MISQUOTED_KEY = re.compile(r"([{,]\s*+)('?)([a-z_]\w{0,30})\2(?=\s*+:)", re.ASCII)
INTEGER_RUN = re.compile(
    r"(?<=[:\[])(\s*+)(-?\d++(?:, ?-?\d++){0,15})(?=\s*+(?:[\]}]|,\s*+\"))", re.ASCII
)
MAX_CANDIDATES = 200
MAX_ANSWER_LENGTH = 2**16  # characters; the longest correct answer is under a hundredth of this


@dataclass
class Answer:
    """`numbers` is None if a key is missing, or has a non-number or the wrong count of numbers."""

    numbers: Numbers | None = None  # NaN for null
    format_mistakes: set[str] = field(default_factory=set)
    shape_error: str = ""
    is_foreign: bool = False  # it has none of the expected keys, or is a request


def iterate_leaves(value: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from iterate_leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from iterate_leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def flatten(value: Json) -> list[Json]:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return [value]
    leaves = []
    for item in value:
        if type(item) is float:  # spares most calls
            leaves.append(item)
        else:
            leaves += flatten(item)
    return leaves


def parse_answer(stdout: str, expected: Json, allow_decimal_comma: bool = False) -> Answer | None:
    """Parse the last object of the expected shape, or else the one that is nearest to it."""
    stdout = stdout[-16 * MAX_ANSWER_LENGTH :]
    answer = parse_json_answer(stdout, expected)
    if answer and not answer.shape_error:
        return answer
    repairs = {"keys-not-quoted": MISQUOTED_KEY.sub(r'\1"\3"', stdout)}
    if allow_decimal_comma:
        repairs["decimal-comma"] = replace_decimal_commas(stdout, expected)
    for mistake, text in repairs.items():
        repaired = parse_json_answer(text, expected) if text != stdout else None
        if repaired and repaired.numbers and not repaired.is_foreign:
            repaired.format_mistakes.add(mistake)
            return repaired
    return answer


def parse_json_answer(stdout: str, expected: Json) -> Answer | None:
    marked = NUMBER.sub(rf'\1"{MARKER}\2"', stdout)
    candidates = []
    for value, start, end in find_objects(marked):
        answer = read_object(value, expected)
        rank = not answer.is_foreign, not answer.shape_error, bool(answer.numbers), end
        candidates.append((rank, answer, start, end))
    if not candidates:
        return None
    _, answer, start, end = max(candidates, key=lambda candidate: candidate[0])
    before, text, after = marked[:start], marked[start:end], marked[end:]
    has_other_text = bool((before + after).strip())
    if has_other_text and answer.is_foreign and answer.shape_error:
        return None  # a log line
    padding = before + after.replace("\r\n", "\n")
    symptoms = {
        "logs-on-stdout": has_other_text,
        "missing-newline": "\n" not in after,
        "crlf-line-ending": after.startswith("\r\n"),
        "spaces-in-output": bool(re.search(r"\s", text))
        or (not has_other_text and padding not in ("", "\n")),
    }
    answer.format_mistakes |= {mistake for mistake, is_present in symptoms.items() if is_present}
    return answer


def find_objects(marked: str) -> Iterator[tuple[dict[str, Json], int, int]]:
    """Yield the last JSON objects in a text, each with its start and end offsets."""
    decoder = json.JSONDecoder(strict=False)
    starts = [match.start() for match in OBJECT_START.finditer(marked)]
    for start in starts[-MAX_CANDIDATES:]:
        try:
            value, length = decoder.raw_decode(marked[start : start + MAX_ANSWER_LENGTH])
        except ValueError, RecursionError:
            continue
        yield value, start, start + length


def read_object(value: dict[str, Json], expected: Json) -> Answer:
    is_foreign = "op" in value or not value.keys() & expected.keys()
    mistakes: set[str] = set()
    aligned = align_keys(value, expected, mistakes)
    shape_error = find_shape_mismatch(aligned, expected)
    if shape_error and "wrong-key" in mistakes:
        return Answer(None, set(), find_shape_mismatch(value, expected), is_foreign)
    if aligned.keys() != expected.keys() or not has_depth_at_most(aligned, 6):
        return Answer(None, set(), shape_error, is_foreign)
    numbers: Numbers = {}
    for key, expected_value in expected.items():
        leaves = flatten(aligned[key])
        if len(leaves) != len(flatten(expected_value)) or not all(map(is_numeric, leaves)):
            return Answer(None, set(), shape_error, is_foreign)
        texts = [leaf.removeprefix(MARKER) for leaf in leaves]
        numbers[key] = [math.nan if text.lower() == "null" else float(text) for text in texts]
        for leaf, text, number in zip(leaves, texts, numbers[key], strict=True):
            if leaf == text:
                mistakes.add("quoted-numbers")
            if math.isfinite(number):
                mistakes |= find_number_format_errors(text, is_class=key == "predictions")
    return Answer(numbers, mistakes, shape_error, is_foreign)


def is_numeric(leaf: Json) -> bool:
    return isinstance(leaf, str) and bool(NUMERIC_STRING.fullmatch(leaf))


def has_depth_at_most(value: Json, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(has_depth_at_most(item, depth - 1) for item in items)


def align_keys(value: Json, expected: Json, mistakes: set[str]) -> Json:
    """Return `value` with the expected keys in their order, and record what that changed."""
    if isinstance(value, list) and isinstance(expected, list) and expected:
        return [align_keys(item, expected[0], mistakes) for item in value]
    if not (isinstance(value, dict) and isinstance(expected, dict) and len(value) == len(expected)):
        return value
    missing_keys = (key for key in expected if key not in value)
    renamed = {key if key in expected else next(missing_keys): value[key] for key in value}
    if renamed.keys() != value.keys():
        mistakes.add("wrong-key")
    if list(renamed) != list(expected):
        mistakes.add("key-order")
    return {key: align_keys(renamed[key], item, mistakes) for key, item in expected.items()}


def find_shape_mismatch(value: Json, expected: Json, path: str = "") -> str:
    name = path or "the answer"
    if isinstance(expected, dict):
        if not isinstance(value, dict):
            return f"{name} is not an object"
        if missing_keys := [key for key in expected if key not in value]:
            return f'{name} has no "{missing_keys[0]}"'
        if extra_keys := [key for key in value if key not in expected]:
            return f'{name} has an extra key, "{extra_keys[0][:40]}"'
        children = [(value[key], expected[key], f"{path}.{key}".lstrip(".")) for key in expected]
    elif isinstance(expected, list):
        if not isinstance(value, list):
            return f"{name} is not a list"
        if len(value) != len(expected):
            return f"{name} has a length of {len(value)}, not {len(expected)}"
        children = [(item, expected[index], f"{path}[{index}]") for index, item in enumerate(value)]
    else:
        return "" if is_numeric(value) else f"{name} is not a number"
    return next(filter(None, (find_shape_mismatch(*child) for child in children)), "")


def find_number_format_errors(text: str, is_class: bool) -> set[str]:
    """Return the format mistakes in how one finite number is written."""
    number = Decimal(text)
    decimals = text.partition(".")[2]
    if len(f"{number:f}".partition(".")[2].rstrip("0")) > 4:
        return {"not-rounded"}  # rounding will change the whole text, exponent included
    mistakes = set()
    if decimals.isdigit() and decimals.endswith("0"):
        is_integer = decimals == "0" or (is_class and not decimals.strip("0"))
        mistakes.add("float-for-integer" if is_integer else "trailing-zeros")
        text = text.rstrip("0").rstrip(".")
    if text != format_number(float(number)) and abs(number) < 1e11:  # larger floats are coarser
        mistakes.add("number-spelling")
    return mistakes


def replace_decimal_commas(stdout: str, expected: Json) -> str:
    """Rewrite the last line, in which `[0,5,2]` may mean [0.5, 2] or [0, 5.2].

    The expected answer gives each list's length, and decides between readings of that length.
    """
    vectors = iterate_vectors(expected)

    def replace_run(match: re.Match[str]) -> str:
        tokens, vector = match[2].split(","), next(vectors, [])
        fraction_indices = [index for index in range(1, len(tokens)) if tokens[index].isdigit()]
        readings = []
        for indices in combinations(fraction_indices, max(0, len(tokens) - len(vector))):
            text = "".join(",."[index in indices] + token for index, token in enumerate(tokens))[1:]
            if not re.search(r"\.\d*\.|(?<![.\d])0\d", text):
                numbers = map(float, text.split(","))
                readings.append(
                    (sum(abs(a - b) for a, b in zip(numbers, vector, strict=False)), text)
                )
        return match[1] + min(readings, default=(0, match[2]))[1]

    start = stdout.rstrip().rfind("\n") + 1
    if len(stdout) - start > MAX_ANSWER_LENGTH // 16:
        return stdout
    return stdout[:start] + INTEGER_RUN.sub(replace_run, stdout[start:])


def iterate_vectors(value: Json) -> Iterator[list[float]]:
    """Yield each innermost list, and each number outside a list as a list of one."""
    if isinstance(value, dict) or (isinstance(value, list) and isinstance(value[0], dict | list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_vectors(item)
    else:
        yield flatten(value)
