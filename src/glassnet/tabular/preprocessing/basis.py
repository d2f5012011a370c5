"""The playground's inputs: numbers with their squares, products and sines, and one-hot codes."""

from typing import Literal

import msgspec
import numpy as np

from glassnet.tabular.preprocessing.descriptions import InputDescription, describe_one_hot
from glassnet.tabular.schema import RawFeatures, Schema

MAX_TERM_VALUE = 1e18  # keeps a float32 network's sums finite


class Term(msgspec.Struct, frozen=True):
    """The product of some numbers, or its sine: x is [0], x² is [0, 0], and x·y is [0, 1]."""

    factors: list[int]
    """Indices in `Schema.numeric_columns`."""
    function: Literal["none", "sin"] = "none"
    coefficient: float = 1.0
    """Multiplies the product, before `function`."""


class BasisEncoder(msgspec.Struct, frozen=True, tag="basis"):
    """Each number becomes (x − center) / scale, or 0 if missing. Each term is then one input."""

    centers: list[float]
    scales: list[float]
    terms: list[Term]
    one_hot: list[tuple[int, int]] = []
    """Further inputs, as (index in `Schema.categorical_columns`, code)."""

    @np.errstate(over="ignore")
    def transform(self, features: RawFeatures) -> np.ndarray:
        z = np.nan_to_num((features.numbers - self.centers) / self.scales)
        z = z.clip(-MAX_TERM_VALUE, MAX_TERM_VALUE)
        inputs = np.empty((len(z), self.input_count))
        for index, term in enumerate(self.terms):
            product = term.coefficient * z[:, term.factors].prod(axis=1)
            product = product.clip(-MAX_TERM_VALUE, MAX_TERM_VALUE)
            inputs[:, index] = np.sin(product) if term.function == "sin" else product
        for index, (category_index, code) in enumerate(self.one_hot, len(self.terms)):
            inputs[:, index] = features.codes[:, category_index] == code
        return inputs

    @property
    def batch_encoding(self) -> None:
        """The columns of `transform` are the network's inputs."""
        return None

    @property
    def input_count(self) -> int:
        return len(self.terms) + len(self.one_hot)

    def get_centers(self) -> list[float]:
        """Return a typical value of each of `Schema.numeric_columns`."""
        return self.centers

    def get_source_columns(self) -> list[tuple[int, ...]]:
        """Return, for each column of X, its distinct indices in `Schema.feature_columns`."""
        sources = [tuple(dict.fromkeys(term.factors)) for term in self.terms]
        return sources + [(len(self.centers) + index,) for index, _ in self.one_hot]

    def describe_inputs(self, schema: Schema) -> list[InputDescription]:
        inputs = []
        for term, columns in zip(self.terms, self.get_source_columns(), strict=False):
            names = [schema.numeric_columns[factor].name for factor in term.factors]
            coefficient = [] if term.coefficient == 1 else [f"{term.coefficient:g}"]
            product = " × ".join(coefficient + names)
            label = f"sin({product})" if term.function == "sin" else product
            inputs.append(
                InputDescription(columns, names[0], "value" if label == names[0] else label)
            )
        return inputs + [describe_one_hot(schema, *pair) for pair in self.one_hot]

    def validate(self, schema: Schema) -> None:
        """Raise ValueError unless it encodes only columns and codes of `schema`."""
        numbers, categories = range(len(schema.numeric_columns)), schema.categorical_columns
        is_valid = {
            "centers": len(self.centers) == len(numbers),
            "scales": len(self.scales) == len(numbers) and all(s > 0 for s in self.scales),
            "terms": all(t.factors and set(t.factors) <= set(numbers) for t in self.terms),
            "one_hot": all(
                0 <= index < len(categories) and 0 <= code <= len(categories[index].levels)
                for index, code in self.one_hot
            ),
        }
        if fields := [field for field, valid in is_valid.items() if not valid]:
            raise ValueError(f"encoder.{fields[0]} is incompatible with the schema")
