"""Heatmaps of a network over a plane of its inputs: the decision surface, and each unit."""

from collections.abc import Callable

import numpy as np

from glassnet.lab.messages import Heatmaps
from glassnet.nn import Network
from glassnet.nn.validation import Array

SATURATION_LOGIT = 4  # the logit, or its lead over the runner-up, that gets a class's full colour
HEADROOM = 16  # the surface is clipped at this multiple of that, so that its edges interpolate well
MIN_UNIT_SCALE = 0.5  # a unit whose activations are all smaller is drawn faint


class InputGrid:
    """A square grid of `size` × `size` points from `-extent` to `extent`.

    `compute_inputs` maps the points' x and y to a network's inputs. With `is_curve`, the surface
    is the prediction minus y, which is 0 along the curve of predictions.
    """

    def __init__(
        self,
        extent: float,
        size: int,
        compute_inputs: Callable[[Array, Array], Array],
        is_curve: bool = False,
    ) -> None:
        self.extent, self.size = extent, size
        coordinates = np.linspace(-extent, extent, size)
        x, y = np.meshgrid(coordinates, coordinates[::-1])
        self._inputs = compute_inputs(x.ravel(), y.ravel())
        self._offsets = y[:, :, None] if is_curve else 0.0
        self._cache: tuple[object, Heatmaps] | None = None

    def render_heatmaps(
        self, net: Network, target_scale: float | None = None, include_units: bool = True
    ) -> Heatmaps:
        """For a regression, `target_scale` is the prediction that gets the full colour."""
        key = (net.parameters.tobytes(), include_units)
        if self._cache is None or key != self._cache[0]:
            self._cache = (key, self._compute_heatmaps(net, target_scale, include_units))
        return self._cache[1]

    def _compute_heatmaps(
        self, net: Network, target_scale: float | None, include_units: bool
    ) -> Heatmaps:
        trace = net.trace(self._inputs)
        *inner_layers, outputs = (
            layer.reshape(self.size, self.size, -1) for layer in (trace.inputs, *trace.activations)
        )
        surface = trace.scores[-1].reshape(outputs.shape) / (target_scale or SATURATION_LOGIT)
        if target_scale:
            outputs, surface = surface, surface - self._offsets / target_scale
        elif outputs.shape[2] == 1:
            outputs = 2 * outputs - 1
        else:
            surface -= surface.max(2, keepdims=True)
        layers = [*map(_normalize_units, inner_layers), outputs[::2, ::2]] if include_units else []
        return Heatmaps(
            output_size=self.size,
            outputs=_quantize_grids(surface / HEADROOM),
            headroom=HEADROOM,
            unit_size=(self.size + 1) // 2,
            units=[_quantize_grids(layer) for layer in layers],
        )


def _normalize_units(layer: Array) -> Array:
    """Halve the resolution, and scale each unit by its largest magnitude."""
    coarse = layer[::2, ::2]
    normalized: Array = coarse / np.maximum(np.abs(coarse).max((0, 1)), MIN_UNIT_SCALE)
    return normalized


def _quantize_grids(grids: Array) -> bytes:
    """Convert (y, x, unit) values from -1 to 1 to int16, unit after unit."""
    levels: Array = (np.clip(grids, -1, 1) * 32767).astype("<i2")
    return levels.transpose(2, 0, 1).tobytes()
