"""Take a model file apart, and put it together again."""

import json

import safetensors.numpy
from safetensors import safe_open

from glassnet.tabular.serialization import checksum, model_file


def read_parts(path):
    with safe_open(path, "numpy") as file:
        metadata = json.loads(file.metadata()["glassnet"])
    return metadata, safetensors.numpy.load_file(path)


def pack_parts(metadata, tensors):
    """Return a file with a correct checksum, so that only its content can be rejected."""
    text = json.dumps(metadata | {"checksum": checksum.PLACEHOLDER})
    return checksum.insert_checksum(safetensors.numpy.save(tensors, {"glassnet": text}))


def load_bytes(directory, content):
    (directory / "other").write_bytes(content)
    return model_file.load(directory / "other")
