"""Text to a category's codes, as `LabelEncoder.encode` gives them.

ONNX can't rewrite text, but it can match it. So labels are looked up as they are, and any text left
over is matched against patterns that invert the encoder's own normalizations.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np

from glassnet.tabular.schema import INFREQUENT_CODE, CategoricalColumn
from glassnet.tabular.schema.labels import (
    BOOLEAN_LITERALS,
    INVISIBLE_CHARACTERS,
    canonicalize_label,
    decompose_character,
    fold_character,
)
from glassnet.tabular.serialization.onnx.graph import Tensor

Normalization = Callable[[str], str]

UNKNOWN_CODE = -1
MAX_PATTERN_LENGTH = 60_000  # RE2 rejects a pattern that compiles to over 8 MB
MAX_CLUSTER_LENGTH = 8

_INVISIBLE = f"[{''.join(rf'\x{{{ord(c):x}}}' for c in INVISIBLE_CHARACTERS)}]"
_SPACE = r"[\pZ\t-\r\x1c-\x1f\x85]"
_BLANK = f"(?:{_SPACE}|{_INVISIBLE})"


def encode_labels(column: CategoricalColumn, text: Tensor) -> Tensor:
    """Return the int64 code of each string."""
    encoder = column.label_encoder
    exact_codes = {"": column.missing_code} | encoder.exact_codes
    # ONNX Runtime for Python converts None and NaN to these strings.
    null_codes = {word: column.encode(word) or column.missing_code for word in ("None", "nan")}
    codes = _look_up(text, exact_codes | null_codes)

    def encode_variants() -> Tensor:
        [stripped] = split_strings(text, "", 1)
        result = codes.replace_where(codes.equals(UNKNOWN_CODE), _look_up(stripped, exact_codes))
        # These take precedence: missing values, and `Aa` beside a more frequent `AA`.
        patterns = [
            (_create_pattern(key, decompose_character), code)
            for key, code in encoder.normalized_codes.items()
            if code != encoder.canonical_codes.get(canonicalize_label(key), INFREQUENT_CODE)
        ]
        canonical = [(_create_canonical_pattern(k), c) for k, c in encoder.canonical_codes.items()]
        for group in (*_group_patterns(patterns), *_group_patterns(canonical)):
            result = result.replace_where(result.equals(UNKNOWN_CODE), _match_patterns(text, group))
        return result.replace_where(result.equals(UNKNOWN_CODE), INFREQUENT_CODE)

    has_unknown = codes.apply("ReduceMin", keepdims=0).equals(UNKNOWN_CODE)
    return text.graph.add_if_node(has_unknown, encode_variants, codes)


def split_strings(text: Tensor, delimiter: str, part_count: int) -> list[Tensor]:
    """Return exactly `part_count` parts, padded with "". The delimiter "" is any run of spaces."""
    # The result is only as wide as the row with the most parts, so one row is added that has all.
    padded = text.apply("Concat", [(delimiter or " ").join("0" * part_count)], axis=0)
    parts = padded.apply("StringSplit", delimiter=delimiter, maxsplit=part_count - 1)
    rows = parts.apply("Slice", np.array([0], np.int64), np.array([-1], np.int64))
    return [rows.gather_columns(index) for index in range(part_count)]


def escape_words(words: Iterable[str]) -> str:
    """Return an RE2 pattern that matches only these words."""
    return "|".join("".join(map(_escape_character, word)) for word in sorted(words))


def _look_up(text: Tensor, codes: dict[str, int]) -> Tensor:
    return text.apply(
        "LabelEncoder",
        output_dtype=np.int64,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=UNKNOWN_CODE,
    )


def _match_patterns(text: Tensor, patterns: list[tuple[str, int]]) -> Tensor:
    """Return the code of the one matching pattern, with a match for each bit of its index."""
    index = text.graph.as_tensor(0, np.int64)
    for bit in (1 << shift for shift in range(len(patterns).bit_length())):
        alternatives = "|".join(pattern for i, (pattern, _) in enumerate(patterns, 1) if i & bit)
        index += text.matches(f"{_BLANK}*(?:{alternatives}){_BLANK}*").cast(np.int64) * bit
    codes = [UNKNOWN_CODE, *(code for _, code in patterns)]
    return text.graph.as_tensor(codes, np.int64).apply("Gather", index)


def _group_patterns(patterns: list[tuple[str, int]]) -> Iterator[list[tuple[str, int]]]:
    group: list[tuple[str, int]] = []
    length = 0
    for pattern, code in patterns:
        if (length := length + len(pattern)) > MAX_PATTERN_LENGTH and group:
            yield group
            group, length = [], len(pattern)
        group.append((pattern, code))
    if group:
        yield group


def _create_canonical_pattern(key: str) -> str:
    """Return a pattern for the texts to which `canonicalize_label` gives `key`."""

    def to_pattern(text: str) -> str:
        return _create_pattern(text, fold_character)

    words = {w for w in (key, f"{key}.", *BOOLEAN_LITERALS) if canonicalize_label(w) == key}
    forms = [to_pattern(word) for word in sorted(words - {f"{key}."} if key in words else words)]
    if {key, f"{key}."} <= words:
        forms[sorted(words - {f"{key}."}).index(key)] += f"(?:{to_pattern('.')})?"
    number = re.fullmatch(r"(-?)([0-9]+)\.([0-9]*)", key)
    if number and canonicalize_label(f"{number[1]}0{number[2]}.{number[3]}0") == key:
        sign, integer, fraction = map(to_pattern, number.groups())
        zeros, separator = (
            f"(?:{to_pattern('0')})*",
            f"(?:{to_pattern('.')}|{to_pattern(',')})",
        )
        forms.append(
            f"{sign}{zeros}{integer}(?:{separator}{fraction}{zeros}){'?' * (not fraction)}"
        )
    return f"(?:{'|'.join(forms)})"


def _create_pattern(key: str, normalize: Normalization) -> str:
    """Return a pattern for the texts whose characters `normalize` turns into `key`."""
    sources = _invert_normalization(normalize)

    def find_substrings(start: int) -> list[str]:
        longer = (key[start:end] for end in range(start + 2, min(start + 4, len(key)) + 1))
        return [key[start], *(substring for substring in longer if substring in sources)]

    def match_substring(substring: str) -> str:
        if substring == " ":
            return f"{_SPACE}{_BLANK}*"
        characters = sources.get(substring, "") + (substring if len(substring) == 1 else "")
        return f"[{''.join(map(_escape_character, characters))}]{_INVISIBLE}*"

    def match_cluster(start: int, end: int) -> str:
        substrings = (
            substring for substring in find_substrings(start) if start + len(substring) <= end
        )
        tails = ((substring, start + len(substring)) for substring in substrings)
        forms = (match_substring(p) + (match_cluster(i, end) if i < end else "") for p, i in tails)
        return f"(?:{'|'.join(forms)})"

    # A cluster is a run that one character may span, such as the "ss" of ß or an e and its accent.
    clusters, start, end = [], 0, 0
    for index in range(len(key)):
        end = max(end, index + len(find_substrings(index)[-1]))
        if index + 1 in (end, start + MAX_CLUSTER_LENGTH):
            clusters.append(match_cluster(start, index + 1))
            start = end = index + 1
    return "".join(clusters)


@cache
def _invert_normalization(normalize: Normalization) -> dict[str, str]:
    """Return the other characters that `normalize` turns into each text."""
    sources: dict[str, str] = {}
    for character in map(chr, range(0x10000)):
        if (normalized := normalize(character)) != character:
            sources[normalized] = sources.get(normalized, "") + character
    return sources


def _escape_character(character: str) -> str:
    return character if character.isalnum() else rf"\x{{{ord(character):x}}}"
