"""The file of `Network.save`: tensors in safetensors, and the rest as JSON in its metadata."""

import hashlib
import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from glassnet.errors import InputError
from glassnet.files import FilePath, atomic_write
from glassnet.nn.architecture import ParameterViews
from glassnet.nn.checkpoint import Checkpoint
from glassnet.nn.encoding import Encoding
from glassnet.nn.validation import Array

FORMAT_VERSION = 2  # numbered with the model file
METADATA_KEY, CHECKSUM_KEY = "glassnet_network", "sha256"


def write_network_file(
    path: FilePath, arguments: dict[str, Any], views: ParameterViews, checkpoint: Checkpoint | None
) -> None:
    """`arguments` are those of `Network`."""
    tensors = {name: np.ascontiguousarray(view) for name, view in _name_views(views).items()}
    description = {"format_version": FORMAT_VERSION, "arguments": arguments, "checkpoint": None}
    if checkpoint is not None:
        description["checkpoint"] = {
            "epoch_count": checkpoint.epoch_count,
            "optimizer_identity": checkpoint.optimizer_identity,
            "update_count": checkpoint.update_count,
        }
        tensors["first_moment"] = checkpoint.first_moment
        tensors["second_moment"] = checkpoint.second_moment
    text = json.dumps(description, default=_convert_to_json)
    metadata = {METADATA_KEY: text, CHECKSUM_KEY: _compute_checksum(text, tensors)}
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(tensors, metadata))


def read_network_file[Net](
    path: FilePath, create_network: Callable[..., tuple[Net, ParameterViews]]
) -> tuple[Net, Checkpoint | None]:
    """Return what `create_network` makes of the stored arguments, with its parameters filled in."""
    text, tensors = _read_verified(path)
    try:
        description = json.loads(text)
        if (version := description["format_version"]) > FORMAT_VERSION:
            raise InputError(f"it has the newer format {version}; upgrade glassnet")
        arguments = description["arguments"]
        # Compare sizes with the tensors first, so that no more is allocated than the file holds.
        for index, input_count in enumerate(arguments["sizes"][:-1]):
            expected_shape = arguments["sizes"][index + 1], input_count
            _check_shape(tensors, f"layers.{index}.weights", expected_shape)
        encoding = arguments["encoding"] and Encoding(**arguments["encoding"])
        net, views = create_network(**arguments | {"encoding": encoding})
        for name, view in _name_views(views).items():
            view[...] = _check_shape(tensors, name, view.shape)
        if description["checkpoint"] is None:
            return net, None
        shape = (sum(view.size for view in _name_views(views).values()),)
        moments = {n: _check_shape(tensors, n, shape) for n in ("first_moment", "second_moment")}
        return net, Checkpoint(**description["checkpoint"] | moments)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"cannot load the network in {path}: {error}") from None


def _read_verified(path: FilePath) -> tuple[str, dict[str, Array]]:
    try:
        file: Any = safe_open(os.fspath(path), "numpy")
        with file:
            metadata = file.metadata() or {}
            if METADATA_KEY not in metadata:
                advice = "; open it with glassnet.load" if "glassnet" in metadata else ""
                raise InputError(f"{path} was not written by Network.save{advice}")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise InputError(f"{path} is truncated, or is not a safetensors file") from None
    if metadata.get(CHECKSUM_KEY) != _compute_checksum(metadata[METADATA_KEY], tensors):
        raise InputError(f"{path} is damaged: its SHA-256 checksum doesn't match its content")
    return metadata[METADATA_KEY], tensors


def _name_views(views: ParameterViews) -> dict[str, Array]:
    named = {f"layers.{index}.weights": view for index, view in enumerate(views.weights)}
    named |= {f"layers.{index}.biases": view for index, view in enumerate(views.biases)}
    return named | ({"scales": views.scales} if len(views.scales) else {})


def _check_shape(tensors: dict[str, Array], name: str, shape: tuple[int, ...]) -> Array:
    if tensors[name].shape != shape:
        raise ValueError(f"tensor {name} has shape {tensors[name].shape}, expected {shape}")
    return tensors[name]


def _compute_checksum(text: str, tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()


def _convert_to_json(value: Encoding | Array) -> Any:
    if not isinstance(value, Encoding):
        return value.tolist()
    names = "column_count", "passthrough", "bins", "one_hot", "sparse_count", "means"
    return {name: getattr(value, name) for name in names}
