"""The frozen structs of format 2 against the runtime classes, and validation of the metadata."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
import polars as pl
import pytest

from glassnet.errors import InputError
from glassnet.tabular.serialization import format_2, model_file
from glassnet.tabular.serialization.conversion import MODEL_FIELD_TYPES
from tests.tabular.serialization.files import load_bytes, pack_parts, read_parts

DIRECTORY = Path(__file__).parent / "format_2"


def describe_type(annotation):
    """Return the JSON layout of a type, as nested builtins that pytest can compare."""
    origin = get_origin(annotation)
    if origin is Literal:
        return sorted(get_args(annotation))
    if origin is not None:
        name = "list" if origin is Sequence else origin.__name__
        return {name: [describe_type(argument) for argument in get_args(annotation)]}
    if dataclasses.is_dataclass(annotation):
        return {name: describe_type(hint) for name, hint in get_type_hints(annotation).items()}
    if issubclass(annotation, msgspec.Struct):
        config, fields = annotation.__struct_config__, msgspec.structs.fields(annotation)
        tag = {config.tag_field: config.tag} if config.tag else {}
        return tag | {field.encode_name: describe_type(field.type) for field in fields}
    return "str" if annotation is np.ndarray else annotation.__name__


def test_runtime_classes_have_exactly_the_fields_of_the_format():
    """On failure, convert the changed field in `conversion`, or add a format and a migration."""
    stored = describe_type(format_2.Metadata)
    for name in "checksum", "format_version", "written_by", "networks":
        del stored[name]
    assert {name: describe_type(hint) for name, hint in MODEL_FIELD_TYPES.items()} == stored


def test_saving_rejects_a_runtime_field_that_the_format_lacks():
    model = model_file.load(DIRECTORY / "all_columns.safetensors")
    extended = msgspec.defstruct(
        "Extended", [("secret", int, 7)], bases=(type(model.target_scaling),)
    )
    with pytest.raises(msgspec.ValidationError, match="unknown field `secret`"):
        model_file.to_bytes(dataclasses.replace(model, target_scaling=extended()))


def pack_with_change(name, path, value):
    metadata, tensors = read_parts(DIRECTORY / f"{name}.safetensors")
    parent = metadata
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return pack_parts(metadata, tensors)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["networks", 0, "sizes", 1], 10**12),
        (["networks", 0, "activations"], []),
        (["networks"], []),
        (["member_weights"], [2, -1]),
        (["schema", "target", "values"], ["a", "b", "c", "d"]),
        (["encoder", "one_hot_codes", 0, -1], 999),
        (["encoder", "missing_indicators"], [40]),
        (["encoder", "numeric_features", 0, "column_index"], -1),
        (["encoder", "numeric_features", 0, "scale"], 0),
        (["encoder", "numeric_features", 0, "bin_edges", 0], 2.9),
        (["encoder", "numeric_features", 0, "bin_edges", 0], -1e300),
        (["encoder", "statistics", 0, "keys"], "arrays.999"),
        (["encoder", "input_means"], [0]),
        (["encoder", "input_means", 0], 1e300),
        (["training", "members", 0, "best_epoch"], 99),
        (["training", "members", 0, "config", "hidden"], [10**6]),
        (["training", "run", "class_weights"], [1]),
        (["training", "evaluation", "held_out", "confusion", 0, 0], 3),
        (["target_scaling", "scale"], 0),
        (["unknown_field"], 0),
    ],
    ids=str,
)
def test_inconsistent_metadata_is_rejected(tmp_path, path, value):
    load_bytes(tmp_path, pack_with_change("classes", ["written_by"], "glassnet"))
    with pytest.raises(InputError, match="damaged"):
        load_bytes(tmp_path, pack_with_change("classes", path, value))


def iter_paths(tree, path=()):
    """Yield the path of every value in JSON data, with at most 3 items of each list."""
    items = tree.items() if isinstance(tree, dict) else []
    for key, value in enumerate(tree[:3]) if isinstance(tree, list) else items:
        yield (*path, key)
        yield from iter_paths(value, (*path, key))


def test_any_metadata_gives_a_working_model_or_an_input_error(tmp_path):
    rows = pl.read_csv(DIRECTORY / "orders.csv", infer_schema=False).head(3)
    paths = list(iter_paths(read_parts(DIRECTORY / "classes.safetensors")[0]))
    values = [None, True, -1, 0, 1, 2**63, 10**400, 1e308, -1e308, 1e-320, "", "%", [], [0], {}]
    random, case_count, accepted_count = np.random.default_rng(0), 250, 0
    for path_index, value_index in random.integers([len(paths), len(values)], size=(case_count, 2)):
        content = pack_with_change("classes", paths[path_index], values[value_index])
        try:
            predictions = load_bytes(tmp_path, content).predict(rows)
        except InputError:
            continue
        np.testing.assert_allclose(predictions.sum(axis=1), 1)
        accepted_count += 1
    # Harmless changes, such as to a recorded loss, must load, and most others must not.
    assert 0.1 < accepted_count / case_count < 0.6
