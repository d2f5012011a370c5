"""ONNX nodes for `preprocessing.sparse.encode_tokens`.

ONNX can split strings on a fixed delimiter, look them up and match them against a pattern. Its
only lowercasing operator needs a locale, which many containers lack. So a token is looked up in
lower, title and upper case, and the few tokens in mixed case are matched against patterns.
"""

import re
from itertools import batched
from typing import NamedTuple

import numpy as np

from glassnet.tabular.preprocessing.sparse import TOKEN_SEPARATORS, TOKEN_VALUE
from glassnet.tabular.serialization.onnx.graph import Tensor, concat_columns

UNKNOWN = -1
WORDS_PER_PATTERN = 2047  # RE2 refuses a pattern that compiles to over 8 MB
MAX_PATTERN_WORD_LENGTH = 40  # a longer word is only looked up
LOOKED_UP_CASES = "[A-Z]?[a-z0-9]*|[A-Z0-9]*"


class Tokens(NamedTuple):
    """Two vectors of equal length."""

    strings: Tensor
    row_indices: Tensor

    def filter(self, mask: Tensor) -> Tokens:
        return Tokens(
            self.strings.apply("Compress", mask), self.row_indices.apply("Compress", mask)
        )

    def split(self, separator: str) -> Tokens:
        parts = self.strings.apply("StringSplit", delimiter=separator)  # padded with ""
        is_token = parts.equals("").apply("Not")
        source_indices = is_token.apply("NonZero", output_dtype=np.int64).gather_rows(0)
        return Tokens(
            parts.apply("Compress", is_token), self.row_indices.gather_rows(source_indices)
        )


def build_token_inputs(text: Tensor, vocabulary: list[str]) -> Tensor:
    """Return a float32 matrix with TOKEN_VALUE where a row's text has a word of `vocabulary`."""
    row_count = text.apply("Shape", output_dtype=np.int64)
    row_indices = text.graph.as_tensor(0, np.int64).apply("Range", row_count.gather_rows(0), 1)
    coordinates = _find_words(_tokenize(Tokens(text, row_indices)), vocabulary)
    is_known = coordinates.gather_columns(1).equals(UNKNOWN).apply("Not")
    values = is_known.apply("Compress", is_known).cast(np.float32) * TOKEN_VALUE
    shape = row_count.apply("Concat", [len(vocabulary)], axis=0)
    zeros = text.graph.as_tensor(0, np.float32).apply("Expand", shape)
    return zeros.apply("ScatterND", coordinates.apply("Compress", is_known, axis=0), values)


def _tokenize(texts: Tokens) -> Tokens:
    words = texts.split(" ")
    # Most words have no other separator, and skip the chain of splits.
    has_separator = words.strings.matches(f"(?s).*[{_escape_pattern(TOKEN_SEPARATORS)}].*")
    plain_words, tokens = words.filter(has_separator.apply("Not")), words.filter(has_separator)
    for separator in TOKEN_SEPARATORS.replace(" ", ""):
        tokens = tokens.split(separator)
    return Tokens(*(a.apply("Concat", b, axis=0) for a, b in zip(plain_words, tokens, strict=True)))


def _find_words(tokens: Tokens, vocabulary: list[str]) -> Tensor:
    """Return a matrix of (row index, index in `vocabulary` or UNKNOWN)."""
    word_indices = _look_up(tokens.strings, vocabulary)
    has_other_case = tokens.strings.matches(LOOKED_UP_CASES).apply("Not")
    remaining = tokens.filter(word_indices.equals(UNKNOWN).apply("And", has_other_case))
    vectors = [(tokens.row_indices, word_indices)] + [
        (remaining.row_indices, _match(remaining.strings, words))
        for words in batched(enumerate(vocabulary), WORDS_PER_PATTERN, strict=False)
    ]
    first, *others = (concat_columns([a.as_column(), b.as_column()]) for a, b in vectors)
    return first.apply("Concat", *others, axis=0)


def _look_up(strings: Tensor, vocabulary: list[str]) -> Tensor:
    indices = {
        variant: index
        for index, word in enumerate(vocabulary)
        for variant in (word, word.capitalize(), word.upper())
        if variant.lower() == word
    }
    return strings.look_up(list(indices), list(indices.values()), UNKNOWN)


def _match(strings: Tensor, words: tuple[tuple[int, str], ...]) -> Tensor:
    """Return the index of the word that each string equals in any case, or UNKNOWN.

    There is one pattern for each bit of a word's 1-based position in `words`.
    """
    patterns = [
        (position, _create_any_case_pattern(word))
        for position, (_, word) in enumerate(words, 1)
        if len(word) <= MAX_PATTERN_WORD_LENGTH
    ]
    positions = strings.matches("").cast(np.int64)  # zeros, as no token is empty
    for bit in range(len(words).bit_length()):
        pattern = "|".join(pattern for position, pattern in patterns if position >> bit & 1)
        positions += strings.matches(pattern).cast(np.int64) * (1 << bit)
    table = strings.graph.as_tensor([UNKNOWN, *(index for index, _ in words)], np.int64)
    return table.gather_rows(positions)


def _create_any_case_pattern(word: str) -> str:
    """Return a pattern for the strings whose `str.lower` is `word`."""
    patterns = []
    for match in re.finditer("i\u0307|.", word, re.DOTALL):
        lower = match[0]
        upper = "İ" if len(lower) == 2 else lower.upper()
        # The context decides whether Σ becomes σ or ς.
        has_upper = (word[: match.start()] + upper + word[match.end() :]).lower() == word
        patterns.append(
            f"(?:{_escape_pattern(lower)}|{_escape_pattern(upper)})"
            if has_upper
            else _escape_pattern(lower)
        )
    return "".join(patterns)


def _escape_pattern(text: str) -> str:
    return "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)
