"""The names of a member's inputs and units."""

import re
import textwrap

from glassnet.lab.naming import get_column_title, get_hidden_unit_names
from glassnet.tabular.ensemble.model import Model

MAX_NAME_LENGTH = 24  # of a column, within an input's name
SUFFIX_LENGTH = 8


def get_unit_names(model: Model, member: int) -> list[list[str]]:
    """Return the names of each layer's units, inputs first."""
    network, schema = model.networks[member], model.schema
    inputs = model.encoder.describe_inputs(schema)
    titles = {item.column: get_column_title(schema, item.column) for item in inputs}
    short_titles = shorten_names(list(titles.values()))
    input_names = [
        short_titles[titles[item.column]] + ("" if item.label == "value" else f": {item.label}")
        for item in inputs
    ]
    output_names = schema.target.classes[-network.sizes[-1] :] or ["output"]
    return [input_names, *get_hidden_unit_names(network), output_names]


def shorten_names(names: list[str]) -> dict[str, str]:
    """Cut long names at a bracket, or else in the middle, if that keeps all of them distinct."""
    prefix_length = MAX_NAME_LENGTH - SUFFIX_LENGTH - 1
    for candidates in (
        [
            textwrap.shorten(re.split(r"[(\[]", n)[0], MAX_NAME_LENGTH, placeholder="…")
            for n in names
        ],
        [f"{name[:prefix_length].rstrip()}…{name[-SUFFIX_LENGTH:]}" for name in names],
    ):
        shortened = {
            name: candidate if len(name) > MAX_NAME_LENGTH else name
            for name, candidate in zip(names, candidates, strict=True)
        }
        if len(set(shortened.values()) - {"", "…"}) == len(shortened):
            return shortened
    return {name: name for name in names}
