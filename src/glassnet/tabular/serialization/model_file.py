"""Save and load a model: a safetensors file with the parameters, and JSON in its metadata."""

import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from glassnet.errors import InputError
from glassnet.files import FilePath, atomic_write
from glassnet.nn import network_file
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.serialization import checksum, format_1, format_2
from glassnet.tabular.serialization.conversion import convert_from_format_2, convert_to_format_2
from glassnet.tabular.serialization.migrations.ensemble import migrate_model
from glassnet.tabular.serialization.networks import Tensors, get_member_tensors

METADATA_KEY = "glassnet"
MAX_DETAIL_LENGTH = 200

# What decoding and the runtime objects' own validation raise for corrupt content.
_CORRUPT_CONTENT_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    RecursionError,
    msgspec.DecodeError,
    SafetensorError,
)


class FormatHeader(msgspec.Struct):
    """The metadata field that every format has."""

    format_version: int


def save(model: Model, path: FilePath) -> None:
    """Write `model` to `path` atomically."""
    content = to_bytes(model)
    with atomic_write(path) as file:
        file.write(content)


def to_bytes(model: Model) -> bytes:
    """Return the content of the model's file, in the current format."""
    metadata, tensors = convert_to_format_2(model)
    text = msgspec.json.encode(metadata).decode()
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return checksum.insert_checksum(safetensors.numpy.save(contiguous, {METADATA_KEY: text}))


def load(path: FilePath) -> Model:
    """Read a model of any released format.

    Raises an InputError that says whether the file is truncated, corrupt, foreign or too new.
    """
    text = _read_metadata(path)
    try:
        version = msgspec.json.decode(text, type=FormatHeader).format_version
        if version == format_2.VERSION:
            return _decode_format_2(text, Path(path).read_bytes())
        if version == format_1.VERSION:
            return _decode_format_1(text, safetensors.numpy.load_file(path))
        if version < format_1.VERSION:
            raise ValueError(f"format_version is {version}")
    except _CORRUPT_CONTENT_ERRORS as error:
        raise InputError(
            f"{path} is damaged ({str(error)[:MAX_DETAIL_LENGTH]}); "
            "copy it again, or train it again"
        ) from None
    raise InputError(
        f"{path} is in the newer format {version}, and this version opens formats up to "
        f"{format_2.VERSION}; upgrade glassnet"
    )


def _read_metadata(path: FilePath) -> str:
    if os.path.exists(path) and not os.path.isfile(path):  # safetensors can't memory-map a pipe
        raise InputError(f"{path} is not a file; give the one that `glassnet train` wrote")
    with open(path, "rb") as stream:
        prefix = stream.read(9)
    try:
        file: Any = safe_open(os.fspath(path), "numpy")
    except SafetensorError:
        # A safetensors file starts with the header's length in 8 bytes, and then a brace.
        if not any(prefix[4:8]) and prefix[8:] in (b"{", b""):
            problem = "is cut short or damaged; copy it again, or train it again"
        else:
            problem = "is not a glassnet model; give the file that `glassnet train` wrote"
        raise InputError(f"{path} {problem}") from None
    with file:
        metadata: dict[str, str] = file.metadata() or {}
    if network_file.METADATA_KEY in metadata:
        raise InputError(
            f"{path} holds one network, not a model of a table", advice="open it with Network.load"
        )
    if METADATA_KEY not in metadata:
        raise InputError(f"{path} is another program's safetensors file, not a glassnet model")
    return metadata[METADATA_KEY]


def _decode_format_1(text: str, tensors: Tensors) -> Model:
    metadata = msgspec.json.decode(text, type=format_1.Metadata)
    model = migrate_model(metadata, tensors)
    for member, (spec, network) in enumerate(zip(metadata.networks, model.networks, strict=True)):
        if format_1.compute_checksum(get_member_tensors(member, network).values()) != spec.crc32:
            raise ValueError(f"the CRC-32 of member {member} doesn't match its tensors")
    return model


def _decode_format_2(text: str, content: bytes) -> Model:
    metadata = msgspec.json.decode(text, type=format_2.Metadata)
    checksum.verify_checksum(content, metadata.checksum)
    return convert_from_format_2(metadata, safetensors.numpy.load(content))
