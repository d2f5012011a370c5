"""Which spellings are one label.

Both normalizations replace each character independently of its neighbors, so that the ONNX export
can invert them into patterns and give every text the code that `LabelEncoder` gives it.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from glassnet.tabular.io.missing import MISSING_TOKENS

INFREQUENT_CODE = 0
MISSING_LABEL = ""
# Later and longer levels match only as they are spelled: the export can't hold more patterns.
MAX_NORMALIZED_LEVEL_COUNT = 255
MAX_NORMALIZED_LENGTH = 200

INVISIBLE_CHARACTERS = "\0\u200b\u200e\u200f\ufeff"
# As a spreadsheet saves them in English, German, French, Spanish, Portuguese, Italian and Dutch.
BOOLEAN_LITERALS = {
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], 0),
}
_PUNCTUATION_VARIANTS = str.maketrans("‘’“”„‐–—", '\'\'"""---')
_EXPANDING_CHARACTERS = "ßẞ…ﬀﬁﬂﬃﬄ"
_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")


def decompose_character(character: str) -> str:
    """Split off a character's accents, and drop it if it is invisible."""
    return "" if character in INVISIBLE_CHARACTERS else unicodedata.normalize("NFD", character)


def fold_character(character: str) -> str:
    """Also remove a character's case, its width and its typographic form."""
    decomposed = decompose_character(character)
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", decomposed).casefold())
    is_simple = all(unicodedata.category(mark)[0] == "M" for mark in folded[1:])
    if (is_simple or character in _EXPANDING_CHARACTERS) and " " not in folded:
        return folded.translate(_PUNCTUATION_VARIANTS)
    return decomposed


class _TranslationTable(dict[int, str]):
    """Applies a function to the Basic Multilingual Plane, for `str.translate`."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        return (
            self.setdefault(code_point, self._convert(character))
            if code_point < 0x10000
            else character
        )


_DECOMPOSITIONS = _TranslationTable(decompose_character)
_FOLDS = _TranslationTable(fold_character)


def normalize_whitespace(text: str) -> str:
    """Remove what can't be seen: surplus spaces, and how accents are stored."""
    return " ".join(text.translate(_DECOMPOSITIONS).split())


def canonicalize_label(text: str) -> str:
    """Return what a label shares with its variants: `MALE` and `male.`, or `3.0` and `03`."""
    label = " ".join(text.translate(_FOLDS).split())
    label = str(BOOLEAN_LITERALS.get(label, label))
    if len(label) <= 40 and (number := _NUMBER.fullmatch(label)):
        return f"{number[1]}{number[2]}.{number[3] or ''}"
    return label.removesuffix(".") or label


class LabelEncoder:
    """Looks a text up as it is, then by `normalize_whitespace`, then by `canonicalize_label`."""

    def __init__(
        self, levels: Sequence[str], max_normalized_count: int = MAX_NORMALIZED_LEVEL_COUNT
    ):
        self.exact_codes = {level: code for code, level in enumerate(levels, 1)}
        # In reverse, so that the more frequent of two levels with one key takes it.
        self._normalized_levels = [
            level for level in levels[:max_normalized_count] if len(level) <= MAX_NORMALIZED_LENGTH
        ][::-1]

    def encode(self, text: str | None) -> int:
        text = text or MISSING_LABEL
        if code := self.exact_codes.get(text) or self.exact_codes.get(text.strip(" ")):
            return code
        if (known := self.normalized_codes.get(normalize_whitespace(text))) is not None:
            return known
        return self.canonical_codes.get(canonicalize_label(text), INFREQUENT_CODE)

    @cached_property
    def normalized_codes(self) -> dict[str, int]:
        codes = dict.fromkeys(MISSING_TOKENS, self.exact_codes.get(MISSING_LABEL, INFREQUENT_CODE))
        return codes | {
            normalize_whitespace(s): self.exact_codes[s] for s in self._normalized_levels
        }

    @cached_property
    def canonical_codes(self) -> dict[str, int]:
        return {canonicalize_label(s): self.exact_codes[s] for s in self._normalized_levels}

    @cached_property
    def float32_codes(self) -> dict[float, int]:
        """The levels that are fractional numbers, by their value as a float32."""
        levels = (level for level in self.exact_codes if re.fullmatch(r"-?\d{1,9}\.\d+", level))
        return {float(np.float32(level)): self.exact_codes[level] for level in [*levels][::-1]}
