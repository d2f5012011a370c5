"""Convert between an ensemble's networks and named tensors. Every format uses the same names."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from glassnet.nn import Encoding, Network

Tensors = Mapping[str, np.ndarray]

MEMBER_PREFIX = "members."


class NetworkSpec(Protocol):
    """The fields that every format stores for a network."""

    @property
    def sizes(self) -> list[int]: ...
    @property
    def activations(self) -> list[str]: ...
    @property
    def loss(self) -> str: ...
    @property
    def dtype(self) -> str: ...
    @property
    def input_scales(self) -> bool: ...
    @property
    def dropout(self) -> float: ...


def get_member_tensors(member: int, network: Network) -> dict[str, np.ndarray]:
    """Return writable views of the network's parameters, keyed by tensor name."""
    views = [view for pair in zip(network.weights, network.biases, strict=True) for view in pair]
    has_scales = len(network.scales) > 0
    names = (name for name, _ in _iter_shapes(member, network.sizes, has_scales))
    return dict(zip(names, views + [network.scales] * has_scales, strict=True))


def build_networks(
    specs: Sequence[NetworkSpec], tensors: Tensors, encoding: Encoding | None
) -> list[Network]:
    """Build each member from its tensors. Raise ValueError if they don't match `specs`."""
    # Shapes are checked first, so that a corrupt size can't allocate more than the file holds.
    expected = {
        name: (shape, spec.dtype)
        for member, spec in enumerate(specs)
        for name, shape in _iter_shapes(member, spec.sizes, spec.input_scales)
    }
    actual = {
        name: (tensor.shape, tensor.dtype.name)
        for name, tensor in tensors.items()
        if name.startswith(MEMBER_PREFIX)
    }
    for name in sorted(expected.keys() | actual.keys()):
        if expected.get(name) != actual.get(name):
            raise ValueError(f"tensor {name} is {actual.get(name)}, expected {expected.get(name)}")
    return [_build_network(member, spec, tensors, encoding) for member, spec in enumerate(specs)]


def _build_network(
    member: int, spec: NetworkSpec, tensors: Tensors, encoding: Encoding | None
) -> Network:
    *hidden_activations, output_activation = spec.activations
    network = Network(
        spec.sizes,
        hidden_activations,
        spec.loss,
        spec.dtype,
        output=output_activation,
        dropout=spec.dropout,
        engine="compiled",
        input_scales=spec.input_scales,
        encoding=encoding,
    )
    for name, view in get_member_tensors(member, network).items():
        view[:] = tensors[name]
    if not np.isfinite(network.parameters).all():
        raise ValueError(f"member {member} has a NaN or infinite parameter")
    return network


def _iter_shapes(
    member: int, sizes: Sequence[int], has_scales: bool
) -> Iterator[tuple[str, tuple[int, ...]]]:
    for layer, (input_count, unit_count) in enumerate(pairwise(sizes)):
        yield f"{MEMBER_PREFIX}{member}.layers.{layer}.weights", (unit_count, input_count)
        yield f"{MEMBER_PREFIX}{member}.layers.{layer}.biases", (unit_count,)
    if has_scales:
        yield f"{MEMBER_PREFIX}{member}.scales", tuple(sizes[:1])
