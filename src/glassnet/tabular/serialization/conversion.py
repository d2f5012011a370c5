"""Convert between a runtime model and the frozen structs of the current format, by field name."""

from typing import Any, get_type_hints

import msgspec
import numpy as np

from glassnet import __version__
from glassnet.nn import Network
from glassnet.tabular.ensemble.model import Model
from glassnet.tabular.serialization import checksum, format_2
from glassnet.tabular.serialization.networks import Tensors, build_networks, get_member_tensors

MODEL_FIELD_TYPES = {
    name: field_type for name, field_type in get_type_hints(Model).items() if name != "networks"
}


def convert_to_format_2(model: Model) -> tuple[format_2.Metadata, Tensors]:
    """Return the metadata, with a placeholder for its checksum, and the tensors."""
    tensors: dict[str, np.ndarray] = {}

    def add_tensor(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        if not isinstance(array, np.ndarray):
            raise NotImplementedError
        tensors[name := f"arrays.{len(tensors)}"] = array
        return name

    fields = {name: getattr(model, name) for name in MODEL_FIELD_TYPES} | {
        "checksum": checksum.PLACEHOLDER,
        "format_version": format_2.VERSION,
        "written_by": f"glassnet {__version__}",
        "networks": [_describe_network(network) for network in model.networks],
    }
    # Through JSON, so that a NaN fails now as an unexpected null, and not when the file is loaded.
    text = msgspec.json.encode(fields, enc_hook=add_tensor)
    for member, network in enumerate(model.networks):
        tensors |= get_member_tensors(member, network)
    return msgspec.json.decode(text, type=format_2.Metadata), tensors


def convert_from_format_2(metadata: format_2.Metadata, tensors: Tensors) -> Model:
    stored = msgspec.to_builtins(metadata)
    fields = {
        name: msgspec.convert(stored[name], field_type, dec_hook=lambda _, key: tensors[key])
        for name, field_type in MODEL_FIELD_TYPES.items()
    }
    networks = build_networks(metadata.networks, tensors, fields["encoder"].batch_encoding)
    return Model(networks=networks, **fields)


def _describe_network(network: Network) -> format_2.NetworkSpec:
    dtype: Any = network.dtype.name
    return format_2.NetworkSpec(
        sizes=list(network.sizes),
        activations=list(network.activations),
        loss=network.loss,
        dtype=dtype,
        input_scales=len(network.scales) > 0,
        dropout=network.dropout,
    )
