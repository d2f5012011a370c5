"""A matrix of any size as a heatmap of bounded size."""

import numpy as np

from glassnet.lab.model_view.messages import MatrixHeatmap

MAX_CELLS_PER_AXIS = 192
MAX_LEVEL = 127


def create_heatmap(matrix: np.ndarray) -> MatrixHeatmap:
    """Quantize `matrix` to signed bytes. A cell for several entries has the largest magnitude.

    The square root keeps ordinary entries visible beside a few large ones.
    """
    maxima = minima = np.nan_to_num(matrix)
    for axis, size in enumerate(matrix.shape):
        if size > MAX_CELLS_PER_AXIS:
            starts = np.arange(MAX_CELLS_PER_AXIS) * size // MAX_CELLS_PER_AXIS
            maxima = np.maximum.reduceat(maxima, starts, axis)
            minima = np.minimum.reduceat(minima, starts, axis)
    cells = np.where(maxima >= -minima, maxima, minima)
    max_magnitude = float(abs(cells).max())
    levels = np.sign(cells) * np.sqrt(abs(cells) / (max_magnitude or 1)) * MAX_LEVEL
    row_count, column_count = cells.shape
    return MatrixHeatmap(
        (row_count, column_count), max_magnitude, levels.round().astype(np.int8).tobytes()
    )
